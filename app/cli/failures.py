"""Tells the operator, in a line, why a command cannot use its database or its files."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlalchemy import exc

from app.settings import Settings
from app.store import Store, open_database
from app.store.database import StoreError


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        sys.exit(f"lssfit: {error}")
    except exc.DBAPIError as error:  # Only the first line: the next may quote a row.
        sys.exit(f"lssfit: cannot use the database: {str(error.orig).splitlines()[0]}")
    except BrokenPipeError:
        sys.exit(141)
    except OSError as error:
        sys.exit(f"lssfit: cannot use {error.filename}: {error.strerror}.")


@contextmanager
def opened_store(settings: Settings, *, create: bool = False) -> Iterator[Store]:
    with explained(), closing(open_database(settings, create=create)) as database:
        yield Store(database, settings)
