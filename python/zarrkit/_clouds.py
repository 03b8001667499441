"""The settings of fsspec and obstore, as zarrkit spells them.

A client with any setting that is not known here has no location, and hands over its bytes instead.
"""

import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Any

from zarrkit._location import Location

# These change how a client caches, waits and divides its work, and not what it reads or stores.
HARMLESS = {
    *("asynchronous", "loop", "skip_instance_cache", "use_listings_cache", "listings_expiry_time", "max_paths"),
    *("batch_size", "block_size", "blocksize", "default_block_size", "max_concurrency", "fixed_upload_size"),
    *("cache_type", "cache_options", "default_cache_type", "default_fill_cache", "cache_regions", "local_expiry_check"),
    *("timeout", "connect_timeout", "connection_timeout", "read_timeout", "retries", "tcp_keepalive"),
    *("max_pool_connections", "pool_idle_timeout", "pool_max_idle_per_host", "user_agent", "user_agent_extra"),
    *("request_checksum_calculation", "response_checksum_validation", "allow_http"),
}
# What these come to is asked of botocore. Only it knows all of its profiles, sign-ons and roles.
S3FS_SETTINGS = {
    *("anon", "profile", "key", "secret", "token", "username", "password", "signature_version"),
    *("aws_access_key_id", "aws_secret_access_key", "aws_session_token"),
    *("endpoint_url", "region_name", "use_ssl", "verify", "s3", "requester_pays", "version_aware"),
}
AZURE_SETTINGS = {
    "account_name": "AZURE_STORAGE_ACCOUNT_NAME",
    "account_key": "AZURE_STORAGE_ACCOUNT_KEY",
    "sas_token": "AZURE_STORAGE_SAS_TOKEN",
    "connection_string": "AZURE_STORAGE_CONNECTION_STRING",
}
# Each class, its URL's scheme, the setting that names its bucket, and how its variables start.
OBSTORE_CLOUDS = {
    "S3Store": ("s3", "bucket", "AWS_"),
    "GCSStore": ("gs", "bucket", "GOOGLE_"),
    "AzureStore": ("az", "container_name", "AZURE_STORAGE_"),
}
AMAZON = re.compile(r"https://s3(\.[a-z0-9-]+)?\.amazonaws\.com")
# A profile that the client does not use must not send zarrkit somewhere else.
NO_PROFILE = {
    "AWS_PROFILE": "",
    "AWS_DEFAULT_PROFILE": "",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


def class_of(client: object) -> tuple[str, str]:
    return type(client).__module__.partition(".")[0], type(client).__name__


def _significant(options: dict[str, Any] | None) -> dict[str, Any]:
    return {name: it for name, it in (options or {}).items() if name not in HARMLESS and it not in (None, {})}


def _bucket_url(scheme: str, path: str) -> str:
    """With a last slash, since the path may end in a space."""
    return f"{scheme}://{path.rstrip('/')}/"


def _s3_endpoint(url: str) -> dict[str, str]:
    """Amazon's own is left unsaid, so that requests can follow a bucket to its region."""
    names = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
    return dict.fromkeys(names, "" if AMAZON.fullmatch(url) else url) | {"AWS_VIRTUAL_HOSTED_STYLE_REQUEST": ""}


async def from_fsspec(system: Any, path: str) -> Location | Path | None:
    options = _significant(system.storage_options)
    match class_of(system):
        case "fsspec", "AsyncFileSystemWrapper" if class_of(system.sync_fs) == ("fsspec", "LocalFileSystem"):
            return Path(system.sync_fs._strip_protocol(path.rstrip("/") or "."))
        case _ if system.storage_args:
            return None
        case "fsspec", "HTTPFileSystem" if not options and "?" not in path:
            return Location(path)
        case "s3fs", "S3FileSystem":
            return await _from_s3fs(system, options, path)
        case "gcsfs", "GCSFileSystem" if options == {"token": "anon"}:
            return Location(_bucket_url("gs", path), anonymous=True)
        case "adlfs", "AzureBlobFileSystem" if {"account_name"} != options.keys() <= AZURE_SETTINGS.keys() and options:
            variables = {AZURE_SETTINGS[name]: it for name, it in options.items()}
            return Location(_bucket_url("az", path), variables=variables)
    return None


async def _from_s3fs(system: Any, options: dict[str, Any], path: str) -> Location | None:
    """With the endpoint and the present keys of s3fs's own client, whatever has become of the environment."""
    from botocore import UNSIGNED  # type: ignore[import-untyped]

    for name in ("client_kwargs", "config_kwargs"):
        options |= _significant(options.pop(name, None))
    if options.keys() - S3FS_SETTINGS:
        return None
    client = await system.set_session()
    region = client.meta.region_name
    variables = NO_PROFILE | _s3_endpoint(client.meta.endpoint_url)
    variables["AWS_REGION"] = "us-east-1" if region in (None, "aws-global") else region
    if system.requester_pays:
        variables["AWS_REQUEST_PAYER"] = "true"
    if client.meta.config.signature_version is UNSIGNED:
        return Location(_bucket_url("s3", path), anonymous=True, variables=variables)
    if (credentials := client._get_credentials()) is None:
        return None
    keys = await credentials.get_frozen_credentials()
    variables["AWS_ACCESS_KEY_ID"], variables["AWS_SECRET_ACCESS_KEY"] = keys.access_key, keys.secret_key
    variables["AWS_SESSION_TOKEN"] = keys.token or ""
    return Location(_bucket_url("s3", path), variables=variables)


async def from_obstore(client: Any) -> Location | Path | None:
    package, name = class_of(client)
    if package != "obstore":
        return None
    if name == "LocalStore":
        return Path(client.prefix) if client.prefix else None
    if name not in (*OBSTORE_CLOUDS, "HTTPStore") or _significant(client.client_options):
        return None
    if name == "HTTPStore":
        return Location(client.url)
    if client.credential_provider is not None:
        return None
    scheme, bucket_setting, start = OBSTORE_CLOUDS[name]
    settings = {key: str(value) for key, value in client.config.items()}
    anonymous = settings.pop("skip_signature", "").lower() == "true"
    if (bucket := settings.pop(bucket_setting, None)) is None:
        return None
    variables = {start + key.upper(): value for key, value in settings.items()}
    if scheme == "s3":
        variables |= NO_PROFILE
        if "endpoint" in settings:
            variables["AWS_ENDPOINT_URL_S3"] = settings["endpoint"]
        elif not anonymous:
            variables |= await _endpoint_of_obstore(client, bucket)
    return Location(_bucket_url(scheme, f"{bucket}/{client.prefix or ''}"), anonymous=anonymous, variables=variables)


async def _endpoint_of_obstore(client: Any, bucket: str) -> dict[str, str]:
    """It was taken from the environment, which may have changed since. Only a signed URL shows it."""
    from obstore import sign_async

    url = await sign_async(client, "GET", "zarr.json", timedelta(seconds=1))
    endpoint, is_in_path, _ = url.partition(f"/{bucket}/")
    return _s3_endpoint(endpoint) if is_in_path else {}
