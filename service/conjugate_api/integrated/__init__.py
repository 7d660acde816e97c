"""The engine for posteriors with no closed form. It knows no model.

A model gives a log density in one parameter (`one_parameter.Unknown`) or in two (`two_parameters.Model`). It gets
marginals, derived quantities, the evidence and draws, all on the linked scale. docs/methods.md has the mathematics.
"""
