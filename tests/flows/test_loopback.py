"""`demo` stays on loopback, by a guard that can fail. `run` and `serve` are checked in their own files."""

import subprocess
import sys

import pytest

from tests.flows.commands import noise


@pytest.mark.parametrize(
    "mocked_call",
    [
        "'socket.connect', None, ('203.0.113.1', 443)",
        "'socket.sendto', None, ('2001:db8::1', 53)",
        "'socket.getaddrinfo', 'telemetry.invalid', 443, 0, 0, 0",
    ],
)
def test_the_guard_catches_an_attempt_that_a_child_hides(user, mocked_call):
    """The attempt is a mock: the audit event that such a call raises, with no socket behind it."""
    child = f"import sys\ntry: sys.audit({mocked_call})\nexcept OSError: print('blocked')"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    assert subprocess.check_output([sys.executable, "-c", parent], env=user.env).strip() == b"blocked"
    with pytest.raises(AssertionError, match="beyond loopback"):
        user.assert_stayed_on_loopback()


def test_demo_is_quiet_and_stays_on_loopback(user):
    done = user.run("demo", "simulated", "--rounds", 1)
    assert (done.returncode, noise(done.stderr)) == (0, [])
    user.assert_stayed_on_loopback("flows.server_process")
    user.assert_own_prefect_untouched()
    user.assert_no_orphans()
