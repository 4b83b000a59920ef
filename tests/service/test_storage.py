"""Migrations, durability and backups."""

import os
import subprocess

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from service.log.database import database as open_log
from service.log.database import writing
from service.log.tables import metadata
from tests.servers import ONCOSERVE
from tests.service.samples import logged, predict, write_bundle


def test_migrations_build_the_tables_that_the_code_uses(database):
    with open_log() as engine, engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_several_processes_can_migrate_at_once(database, command):
    creating = [subprocess.Popen([ONCOSERVE, "keys", "create", f"c{n}"]) for n in range(4)]

    assert [process.wait() for process in creating] == [0] * 4
    assert len(command("keys", "list").splitlines()) == 5


def test_commits_wait_for_the_disk(database):
    asked = {
        "sqlite": {"PRAGMA synchronous": 2, "PRAGMA journal_mode": "wal"},
        "postgresql": {"SHOW synchronous_commit": "on"},
    }[database]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PGOPTIONS", "-c synchronous_commit=off")
        with open_log() as engine, writing(engine) as connection:
            assert {sql: connection.exec_driver_sql(sql).scalar() for sql in asked} == asked


def test_a_database_of_a_later_release_is_refused(database, command):
    with open_log() as engine, writing(engine) as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")

    assert "newer release" in command("keys", "list", fails=True)


def test_a_backup_restores_log_keys_and_models(
    database, request, start_app, command, tmp_path, monkeypatch
):
    command("models", "add", write_bundle(tmp_path / "own", name="own"))
    http = start_app()
    before = predict(http, {"Idempotency-Key": "1"}, model="own")
    backup, new_home = tmp_path / "backup", tmp_path / "new home"

    if database == "sqlite":
        command("backup", backup)
        assert backup.stat().st_mode & 0o077 == 0
        assert "exists" in command("backup", backup, fails=True)
        assert "holds predictions" in command("restore", backup, fails=True)
        monkeypatch.setenv("ONCOSERVE_HOME", str(new_home))
        assert "not a database" in command("restore", tmp_path / "own/model.onnx", fails=True)
        command("restore", backup)
    else:
        cluster = request.getfixturevalue("postgresql")
        dump = cluster.run("pg_dump", "--format=custom", os.environ["ONCOSERVE_DATABASE_URL"])
        monkeypatch.setenv("ONCOSERVE_DATABASE_URL", url := cluster.new_database())
        cluster.run("pg_restore", "--single-transaction", "--dbname", url, input=dump)

    restored = start_app(ONCOSERVE_HOME=new_home)
    restored.headers = http.headers
    assert predict(restored, {"Idempotency-Key": "1"}, model="own") == before
    after = predict(restored, model="own")
    assert logged(restored) == [before, after]
