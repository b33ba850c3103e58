"""Which settings are secret, and how they are kept out of text."""

import re
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, quote_plus, unquote

from airflow_provider_nilus.model.wording import letters

# Masking a shorter value would garble the text, and so give the value away.
_SHORTEST = 4
_SECRET_NAME = re.compile(
    r"(password|passwd|pwd|passphrase|secret|token|credentials?|authorization|cookie|signature|^sig"
    r"|(private|access|account|secret|api|sse|shared|encryption)key|keycontent|keyfile(json|dict)"
    r"|connectionstring)$"
)
# Digits before a slash are a web server's port, but SQLAlchemy reads on to the "@".
_URL_PASSWORD = re.compile(
    r"(?:(?<!http)(?<!https)://[^:/?\s]*:|://[^:/?\s]*:(?!\d+(?:[/?]|$)))(.+)@",
    re.DOTALL | re.IGNORECASE,
)
_URL_PARAMETER = re.compile(r"[?&;]([\w.-]+)=([^&;]+)")


def is_secret_name(name: str) -> bool:
    """Whether a setting of this name holds a secret, rather than its id, path or address.

    >>> [is_secret_name(n) for n in ("s3.secret-access-key", "s3.access-key-id", "token_file_path")]
    [True, False, False]
    """
    return _SECRET_NAME.search(letters(name)) is not None


def secrets_in_url(text: str) -> list[str]:
    """The password and the secret parameters of a URL, as they are written.

    >>> secrets_in_url("postgresql://me:a%40b@db:5432/lake?sslpassword=c&sslmode=require")
    ['a%40b', 'c']
    """
    if "://" not in text:
        return []
    parameters = [value for name, value in _URL_PARAMETER.findall(text) if is_secret_name(name)]
    return _URL_PASSWORD.findall(text) + parameters


def secrets_in(value: object, *, secret: bool = False) -> Iterator[str]:
    """Every secret in nested settings. With `secret`, all the text in them is."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from secrets_in(inner, secret=secret or is_secret_name(str(name)))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from secrets_in(inner, secret=secret)
    elif isinstance(value, str | int) and not isinstance(value, bool) and (text := str(value)):
        if secret:
            yield text
        for written in secrets_in_url(text):
            yield from (written, unquote(written))


def spellings(secret: str) -> set[str]:
    """The forms in which drivers and URLs carry a secret."""
    forms = {secret, quote(secret), quote(secret, safe=""), quote_plus(secret)}
    raw = secret.encode()
    for encode in b64encode, urlsafe_b64encode:
        forms.add(encode(raw).decode().rstrip("="))
        # Inside longer base64, such as that of `user:password`, it has one of three alignments.
        for offset in range(3):
            shifted = encode(bytes(offset) + raw).decode()
            forms.add(shifted[(offset * 4 + 2) // 3 : (offset + len(raw)) * 4 // 3])
    return {form for form in forms if len(form) >= _SHORTEST}


def mask(text: str, secrets: Iterable[str]) -> str:
    """
    >>> mask("login as ann:p%40ss+word failed", ["p@ss word"])
    'login as ann:*** failed'
    """
    forms = {form for secret in secrets if len(secret) >= _SHORTEST for form in spellings(secret)}
    for form in sorted(forms, key=len, reverse=True):
        text = text.replace(form, "***")
    return text
