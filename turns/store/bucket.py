"""Each call is one try with a timeout, and raises `StoreUnavailable`. Its caller comes back."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.core.files.base import ContentFile
from django.utils.translation import gettext as _

from tools.base.credentials import MissingCredential, read_credential
from tools.base.text import describe
from turns.store.errors import StoreUnavailable
from turns.store.settings import CREDENTIALS, StoreSettings

logger = logging.getLogger(__name__)

LARGEST_PUT = 5 * 2**30


def put(key: str, content: bytes) -> None:
    with _reaching() as storage:
        storage.save(key, ContentFile(content))


def get(key: str, size: int) -> bytes | None:
    """None if the bucket has no such object. Of one that has grown, only a byte more is read."""
    with _reaching() as storage:
        # Not `open`, which makes three requests and takes a missing bucket for a missing object.
        client = storage.bucket.meta.client
        try:
            answer = client.get_object(Bucket=storage.bucket_name, Key=_path(key))
        except client.exceptions.NoSuchKey:
            return None
        body = answer["Body"]
        try:
            return bytes(body.read(None if answer.get("ContentLength") == size else size + 1))
        finally:
            body.close()


def delete(key: str) -> None:
    """With every version of it, as a bucket that keeps versions would only hide it."""
    with _reaching() as storage:
        if storage.bucket.Object(_path(key)).delete().get("DeleteMarker"):
            for version in list(storage.bucket.object_versions.filter(Prefix=_path(key))):
                if version.object_key == _path(key):
                    version.delete()


def keys() -> Iterator[str]:
    with _reaching() as storage:
        for each in storage.bucket.objects.filter(Prefix=_path("")):
            yield each.key.removeprefix(_path(""))


def reason_for(error: StoreUnavailable) -> str:
    """For operators. It can name hosts and buckets, so the error's own message leaves it out."""
    cause = error.__cause__
    if isinstance(cause, MissingCredential | LookupError):
        return str(cause)
    return describe(cause) if cause else str(error)


def _path(key: str) -> str:
    prefix = settings.ARTIFACTS.prefix.rstrip("/")
    return f"{prefix}/{key}" if prefix else key


@contextmanager
def _reaching() -> Iterator[Any]:
    try:
        config = settings.ARTIFACTS
        if not config.bucket:
            raise LookupError("Some artifacts are in a bucket, but [artifacts] names none.")
        yield _storage(config, _credentials(config), os.getpid())
    except Exception as cause:  # boto3, botocore, s3transfer and urllib3 each have their own.
        error = StoreUnavailable(_("The artifact store cannot be reached. Try again shortly."))
        error.__cause__ = cause
        logger.warning("The artifact store is unavailable. %s", reason_for(error))
        raise error from cause


def _credentials(config: StoreSettings) -> tuple[str, ...]:
    return tuple(
        read_credential(f"{name} for [artifacts]", *config.source_of(name))
        for name in CREDENTIALS
        if any(config.source_of(name))
    )


@lru_cache(maxsize=1)
def _storage(config: StoreSettings, credentials: tuple[str, ...], pid: int) -> Any:
    """By process, so that a forked worker shares no socket. A rotated key makes a new one too."""
    from boto3.s3.transfer import TransferConfig
    from botocore.config import Config
    from storages.backends.s3 import S3Storage

    access_key, secret_key = credentials or (None, None)
    return S3Storage(
        bucket_name=config.bucket,
        location=config.prefix.rstrip("/"),
        endpoint_url=config.endpoint,
        region_name=config.region,
        access_key=access_key,
        secret_key=secret_key,
        security_token=None,  # Or it would pair our key with a token from the environment.
        session_profile=None,
        # In one request, since the parts of a broken upload would stay where no key finds them.
        transfer_config=TransferConfig(multipart_threshold=LARGEST_PUT, use_threads=False),
        client_config=Config(
            connect_timeout=config.timeout_seconds,
            read_timeout=config.timeout_seconds,
            retries={"total_max_attempts": 1},
            signature_version="s3v4",
            s3={"addressing_style": "path" if config.endpoint else "auto"},
            # Not every compatible store knows AWS's newer checksums, and we check our own.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        ),
    )
