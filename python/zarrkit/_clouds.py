"""The settings of fsspec and obstore, as zarrkit spells them.

A client with any setting that is not known here has no location, and hands over its bytes instead.
"""

import os
from pathlib import Path
from typing import Any

from zarrkit._location import Location

# These change how fsspec caches and waits, and not what it reads.
HARMLESS = {"asynchronous", "loop", "skip_instance_cache", "use_listings_cache", "listings_expiry_time", "batch_size"}
S3_SETTINGS = {
    "key": "AWS_ACCESS_KEY_ID",
    "aws_access_key_id": "AWS_ACCESS_KEY_ID",
    "secret": "AWS_SECRET_ACCESS_KEY",
    "aws_secret_access_key": "AWS_SECRET_ACCESS_KEY",
    "token": "AWS_SESSION_TOKEN",
    "aws_session_token": "AWS_SESSION_TOKEN",
    "endpoint_url": "AWS_ENDPOINT_URL_S3",
    "region_name": "AWS_REGION",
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


def _class_of(client: object) -> tuple[str, str]:
    return type(client).__module__.partition(".")[0], type(client).__name__


def from_fsspec(system: Any, path: str) -> Location | None:
    options = {name: it for name, it in system.storage_options.items() if name not in HARMLESS and it is not None}
    match _class_of(system):
        case "fsspec", "AsyncFileSystemWrapper" if _class_of(system.sync_fs) == ("fsspec", "LocalFileSystem"):
            return Location(path)
        case _ if system.storage_args:
            return None
        case "fsspec", "HTTPFileSystem" if not options and "?" not in path:
            return Location(path)
        case "s3fs", "S3FileSystem":
            return _from_s3fs(options, path)
        case "gcsfs", "GCSFileSystem" if options == {"token": "anon"}:
            return Location(f"gs://{path}", anonymous=True)
        case "adlfs", "AzureBlobFileSystem" if {"account_name"} != options.keys() <= AZURE_SETTINGS.keys() and options:
            return Location(f"az://{path}", variables={AZURE_SETTINGS[name]: it for name, it in options.items()})
    return None


def _from_s3fs(options: dict[str, Any], path: str) -> Location | None:
    anonymous = bool(options.pop("anon", False))
    options |= options.pop("client_kwargs", {})
    if not all(name in S3_SETTINGS and isinstance(value, str) for name, value in options.items()):
        return None
    variables = {S3_SETTINGS[name]: value for name, value in options.items()}
    if "AWS_ACCESS_KEY_ID" in variables:
        variables.setdefault("AWS_SESSION_TOKEN", "")
    elif not anonymous and "AWS_ACCESS_KEY_ID" not in os.environ:
        # Only botocore knows its profiles, single sign-on and roles.
        return None
    if "AWS_ENDPOINT_URL_S3" not in variables:
        profiles = Path(os.environ.get("AWS_CONFIG_FILE", "~/.aws/config")).expanduser()
        if profiles.is_file() and b"endpoint_url" in profiles.read_bytes():
            return None
    return Location(f"s3://{path}", anonymous=anonymous, variables=variables)


def from_obstore(client: Any) -> Location | None:
    package, name = _class_of(client)
    if package != "obstore":
        return None
    if name == "LocalStore":
        return Location(client.prefix) if client.prefix else None
    if name not in (*OBSTORE_CLOUDS, "HTTPStore") or (client.client_options or {}).keys() - {"allow_http"}:
        return None
    if name == "HTTPStore":
        return Location(client.url)
    if client.credential_provider is not None:
        return None
    scheme, bucket, start = OBSTORE_CLOUDS[name]
    settings = {key: str(value) for key, value in client.config.items()}
    anonymous = settings.pop("skip_signature", "").lower() == "true"
    if bucket not in settings:
        return None
    url = f"{scheme}://{settings.pop(bucket)}/{client.prefix or ''}"
    # Of the variables for an endpoint, this one prevails.
    spellings = {"AWS_ENDPOINT": "AWS_ENDPOINT_URL_S3"}
    variables = {spellings.get(name := start + key.upper(), name): value for key, value in settings.items()}
    return Location(url, anonymous=anonymous, variables=variables)
