"""A bucket for each test, in a real S3-compatible store."""

import os
import shutil
import socket
import uuid
from contextlib import contextmanager

import pytest

from tests.support.minio import ACCESS_KEY, SECRET_KEY, Minio
from tests.support.missing import skip_for_lack_of
from tests.turns.artifacts.story import archive, filing, study
from tests.turns.retention.story import read_up
from turns.store.settings import StoreSettings


@pytest.fixture(scope="package")
def minio(tmp_path_factory):
    if not shutil.which("minio"):
        skip_for_lack_of("MinIO")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.setenv("STORE_KEY", ACCESS_KEY)
        patch.setenv("STORE_SECRET", SECRET_KEY)
        with Minio(tmp_path_factory.mktemp("minio")) as server:
            yield server


class Store:
    def __init__(self, minio, settings):
        self.client, self._settings, self.name = minio.client, settings, uuid.uuid4().hex
        self.client.create_bucket(Bucket=self.name)
        settings.ARTIFACTS = StoreSettings(
            bucket=self.name,
            endpoint=minio.url,
            region="us-east-1",
            access_key_id_env="STORE_KEY",
            secret_access_key_env="STORE_SECRET",
            move_after_seconds=0,
        )

    def set(self, **values):
        self._settings.ARTIFACTS = self._settings.ARTIFACTS.model_copy(update=values)

    def keys(self):
        """Of every version too."""
        listed = self.client.list_object_versions(Bucket=self.name)
        return [
            each["Key"] for each in listed.get("Versions", []) + listed.get("DeleteMarkers", [])
        ]

    @contextmanager
    def down(self):
        endpoint = self._settings.ARTIFACTS.endpoint
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            self.set(endpoint=f"http://127.0.0.1:{deaf.getsockname()[1]}")
            yield
        self.set(endpoint=endpoint)


@pytest.fixture
def store(minio, settings, engine):
    engine.install(read_up, archive, study, filing)
    return Store(minio, settings)
