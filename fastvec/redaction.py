"""Keeping the secrets in URLs out of messages and files."""

import re

_SCHEME = r"[A-Za-z][\w+.-]*://"
# A colon that no port follows starts a password, which may hold any character. Otherwise the host ends at a slash.
_CREDENTIALS = re.compile(r"(?<=://)(?:[^/:@\[]*:(?!\d*(?:[/?#]|$)|:).*|[^/?]*)@", re.DOTALL)
# Off the web, a question mark without a later equals sign is a wildcard.
_QUERY = re.compile(r"(https?://[^?#]*)[?#].*|\?[^?]*=.*", re.DOTALL | re.IGNORECASE)
_URL_IN_TEXT = re.compile(rf"\b{_SCHEME}\S*[^\s'\",:;)]")


def redact_url(url: str) -> str:
    """The URL without its user, password, query and fragment. A local path stays as it is."""
    if "://" not in url:
        return url
    links = re.split(rf"::(?={_SCHEME})", url)
    return "::".join(_QUERY.sub(r"\1", _CREDENTIALS.sub("", link)) for link in links)


def redact(message: str) -> str:
    """The same for every URL in a message."""
    return _URL_IN_TEXT.sub(lambda found: redact_url(found[0]), message) if "://" in message else message
