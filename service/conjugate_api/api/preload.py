"""Imported only by job processes, or once by the fork server that they are copied from.

It must open no file: the copies would share its read position.
"""

import logging
import warnings
from importlib import import_module

# Either would reach the server's output as plain text, and can quote a caller's data. Bugs are sent to the server.
logging.disable()
warnings.simplefilter("ignore")
import_module("conjugate_api.plots.render")
