"""Real databases behind one small interface: put a table in, and get an expression's values."""

import os
import pwd
import sqlite3
import subprocess
import tempfile
import time
from contextlib import contextmanager

import duckdb
import psycopg

TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN"}


class Database:
    def __init__(self, dialect, connection):
        self.dialect = dialect
        self.connection = connection

    def put(self, name, frame):
        """A table of the frame's columns, with `place` to order its rows by."""
        frame = frame.assign(place=range(len(frame)))
        columns = ", ".join(
            '"{}" {}'.format(column.replace('"', '""'), TYPES.get(kind.kind, "TEXT"))
            for column, kind in frame.dtypes.items()
        )
        self.connection.execute(f"DROP TABLE IF EXISTS {name}")
        self.connection.execute(f"CREATE TABLE {name} ({columns})")
        rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        mark = "%s" if self.dialect == "postgresql" else "?"
        row = f"({', '.join([mark] * frame.shape[1])})"
        self.connection.execute(
            f"INSERT INTO {name} VALUES {', '.join([row] * len(rows))}",
            [cell for own in rows for cell in own],
        )

    def values(self, expression, table):
        found = self.connection.execute(f"SELECT {expression} FROM {table} ORDER BY place")
        return [row[0] for row in found.fetchall()]


@contextmanager
def postgresql():
    """A server of its own, which listens only on a socket in a temporary folder."""
    with tempfile.TemporaryDirectory() as folder:
        as_owner = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # as which PostgreSQL refuses to run
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            as_owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        cluster = ["--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--locale=C"]
        # Text is ordered as in a dictionary, as on most servers.
        language = ["--locale-provider=icu", "--icu-locale=en"]
        subprocess.run(["initdb", *cluster, *language, "data"], check=True, **as_owner)
        settings = ["-k", folder, "--port=5432", "--listen_addresses=", "--fsync=off", "--jit=off"]
        settings.append("--log_min_messages=panic")
        with subprocess.Popen(["postgres", "-D", "data", *settings], **as_owner) as server:
            try:
                with connect(folder, server) as connection:
                    yield connection
            finally:
                server.terminate()


def connect(folder, server):
    deadline = time.monotonic() + 60
    while True:
        try:
            return psycopg.connect(
                host=folder, hostaddr="", port=5432, user="test", dbname="postgres", autocommit=True
            )
        except psycopg.OperationalError:
            if server.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


@contextmanager
def opened(dialect):
    start = {
        "postgresql": postgresql,
        "sqlite": lambda: sqlite3.connect(":memory:"),
        "duckdb": duckdb.connect,
    }[dialect]
    with start() as connection:
        yield Database(dialect, connection)
