"""`ces-mcp config`."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import click
from pydantic import Field, field_validator

from ces_mcp import names
from ces_mcp.cli.assistants import ASSISTANTS, Local, Remote
from ces_mcp.cli.options import server_settings, with_options
from ces_mcp.repository import Repository
from ces_mcp.server.http.settings import DEFAULT_PORT, AuthMode, check_url
from ces_mcp.settings import Options, Settings, flag, is_loopback, variable

# Assistants start a server with a bare environment, and Gemini CLI withholds the first of these on purpose.
_PATH_VARIABLES = ("GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")
_LOCAL_URL = f"http://127.0.0.1:{DEFAULT_PORT}/mcp"


class Target(Options):
    transport: Literal["stdio", "http"] = Field(
        "stdio", description=f"http connects to a running server, by default at {_LOCAL_URL}."
    )
    url: str = Field("", title="URL", description="The server's /mcp address. Implies --transport http.")
    auth: AuthMode | None = Field(
        None, description="That server's --auth.  [default: none on loopback, else key]"
    )

    @field_validator("url")
    @classmethod
    def _names_the_endpoint(cls, url: str) -> str:
        parts = urlsplit(check_url(url))
        return url if parts.path.strip("/") else parts._replace(path="/mcp").geturl()


@click.command()
@click.argument("client", type=click.Choice(list(ASSISTANTS)))
@with_options(Target, "target")
@server_settings()
def config(client: str, target: Target, settings: Settings) -> None:
    """Print an assistant's configuration for a server with these options."""
    assistant = ASSISTANTS[client]
    server = (
        _remote(target, settings) if target.url or target.transport == "http" else _local(target, settings)
    )
    click.echo(assistant.render(server).encode(errors="surrogateescape"))
    click.echo(f"Merge this into {assistant.place}.", err=True)
    for name in server.secrets if isinstance(server, Local) else filter(None, [server.token_variable]):
        click.echo(assistant.advice(name), err=True)


def _local(target: Target, settings: Settings) -> Local:
    target.refuse_given(["auth"], "without --url")
    paths = {name: str(Path(os.environ[name]).absolute()) for name in _PATH_VARIABLES if os.environ.get(name)}
    secrets = (variable("access_token"),) if settings.access_token else ()
    if not settings.demo and settings.app and not names.is_full(settings.app):
        # The assistant may start the server outside the repository that knows the project.
        project = names.project_of(settings.within(Repository.here()).app_locations[0])
        settings = settings.model_copy(update={"project": settings.project or project})
    command = [*_installed_command(), "serve", *_flags(settings)]
    return Local(command) if settings.demo else Local(command, paths, secrets)


def _remote(target: Target, settings: Settings) -> Remote:
    url = target.url or _LOCAL_URL
    auth = target.auth or ("none" if is_loopback(urlsplit(url).hostname or "") else "key")
    of_the_caller = {"quota_project"} if auth == "google" else set()
    settings.refuse_given(
        Settings.model_fields.keys() - of_the_caller, "over HTTP: give it to `ces-mcp serve`"
    )
    headers = (
        {"x-goog-user-project": settings.quota_project} if of_the_caller and settings.quota_project else {}
    )
    return Remote(url, headers, {"none": "", "key": variable("api_key")}.get(auth, variable("token")))


def _installed_command() -> list[str]:
    """A full path, since an assistant has its own PATH."""
    started = Path(sys.argv[0])
    folder = started.absolute().parent if started.stem == "ces-mcp" else sysconfig.get_path("scripts")
    script = shutil.which("ces-mcp", path=str(folder))
    return [script] if script else [sys.executable, "-m", "ces_mcp"]


def _flags(settings: Settings) -> Iterator[str]:
    for name, field in Settings.model_fields.items():
        value = getattr(settings, name)
        if value == field.default or settings.is_secret(name):
            continue
        yield flag(name)
        if isinstance(value, tuple):
            yield ",".join(value)
        elif not isinstance(value, bool):
            yield str(value.absolute() if isinstance(value, Path) else value)
