"""Databases for the manual's SQL. A test that takes the `database` fixture runs on SQLite and on PostgreSQL."""

import contextlib
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from dataclasses import dataclass

import psycopg
import pytest

from tests.servers import ROOT


def queries_in(page):
    """The SQL blocks in a page of the manual, in order."""
    return re.findall(r"```sql\n(.*?)\n```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)


@dataclass
class Database:
    connection: sqlite3.Connection | psycopg.Connection
    placeholder: str

    def create(self, table, columns, rows):
        """`columns` is as in CREATE TABLE, such as "arm TEXT, clicked BOOLEAN"."""
        cursor = self.connection.cursor()
        cursor.execute(f"CREATE TEMPORARY TABLE {table} ({columns})")
        cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join([self.placeholder] * len(rows[0]))})", rows)

    def select(self, query):
        """The result by column, with values just as the driver gives them."""
        cursor = self.connection.execute(query)
        names = [column[0] for column in cursor.description]
        return dict(zip(names, map(list, zip(*cursor.fetchall(), strict=True)), strict=True))


@pytest.fixture(scope="session")
def postgresql(program):
    """The folder of a private cluster, which listens only on a socket there."""
    initdb, pg_ctl = program("initdb"), program("pg_ctl")
    with tempfile.TemporaryDirectory() as folder:
        if user := "nobody" if os.geteuid() == 0 else None:  # PostgreSQL does not run as root
            shutil.chown(folder, user)

        def run(*command):
            subprocess.run([*command, "-D", "data"], cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run(initdb, "--no-sync", "--auth=trust", "--username=tests", "--encoding=UTF8", "--locale=C")
        run(pg_ctl, "start", "--log=log", "-o", f"-h '' -k {folder} -p 5432")
        try:
            yield folder
        finally:
            run(pg_ctl, "stop", "--mode=immediate")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    if request.param == "sqlite":
        connection, placeholder = sqlite3.connect(":memory:"), "?"
    else:
        folder = request.getfixturevalue("postgresql")
        connection, placeholder = psycopg.connect(host=folder, port=5432, user="tests", dbname="postgres"), "%s"
    with contextlib.closing(connection):
        yield Database(connection, placeholder)
