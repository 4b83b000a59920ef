"""HTTP with retries: what counts as a passing fault, and how long to wait after one."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    stop_when_event_set,
    wait_random_exponential,
)

from oncoserve.errors import OncoserveError

T = TypeVar("T")

_MOST_BACKOFF_SECONDS = 60
_MOST_RETRY_AFTER_SECONDS = 600

logger = logging.getLogger(__name__)


class FetchError(OncoserveError):
    """A download failed, or a service's answer can't be used."""


class TransientError(FetchError):
    """Another try may succeed."""

    def __init__(self, cause: str, *, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Web:
    """Shared by the download threads."""

    def __init__(self, client: httpx.Client, *, n_retries: int, backoff: float) -> None:
        self._client = client
        self._n_retries = n_retries
        self._backoff = wait_random_exponential(backoff, _MOST_BACKOFF_SECONDS)
        self.stopping = threading.Event()

    def retrying(self, attempt: Callable[[], T]) -> T:
        return Retrying(
            retry=retry_if_exception_type(TransientError),
            stop=stop_after_attempt(self._n_retries + 1) | stop_when_event_set(self.stopping),
            wait=self._wait,
            sleep=self._sleep,
            before_sleep=lambda state: logger.info("%s Trying again.", _error_of(state)),
            reraise=True,
        )(attempt)

    @contextmanager
    def request(
        self, method: str, url: str, *, is_page: bool = False, **options: Any
    ) -> Iterator[httpx.Response]:
        """One try. Unless `is_page`, HTML is a proxy's or a maintenance page, even with a 200."""
        try:
            with self._client.stream(method, url, **options) as response:
                status = response.status_code
                if status in (408, 429) or status >= 500:
                    # The header may also be a date; the back-off then decides.
                    after = response.headers.get("Retry-After", "")
                    seconds = int(after) if after.isdecimal() else 0
                    raise TransientError(f"{url} answered {status}.", retry_after=seconds)
                if not response.is_success:
                    raise FetchError(f"{url} answered {status} {response.reason_phrase}.")
                if not is_page and "html" in response.headers.get("Content-Type", ""):
                    raise TransientError(f"{url} sent a web page in place of data.")
                yield response
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise FetchError(f"{url} is not a web address.") from error
        except httpx.RequestError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise TransientError(f"{url}: {cause}.") from error

    def _wait(self, state: RetryCallState) -> float:
        asked = min(_error_of(state).retry_after, _MOST_RETRY_AFTER_SECONDS)
        return max(asked, self._backoff(state))

    def _sleep(self, seconds: float) -> None:
        self.stopping.wait(seconds)


def _error_of(state: RetryCallState) -> TransientError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, TransientError)
    return error
