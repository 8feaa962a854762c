"""Small things that every machine needs, by name."""

from rag.store.postgres.connecting import Connection


def read_small_file(connection: Connection, name: str) -> bytes | None:
    found = connection.execute("SELECT content FROM notes WHERE name = %s", [name]).fetchone()
    return found[0] if found else None


def write_small_file(connection: Connection, name: str, content: bytes) -> None:
    if not content:
        connection.execute("DELETE FROM notes WHERE name = %s", [name])
        return
    connection.execute(
        "INSERT INTO notes VALUES (%s, %s) ON CONFLICT (name) DO UPDATE SET content = %s",
        [name, content, content],
    )
