"""Command prefixes that give the product a container's view of the machine."""

from harness import need
from harness.account import Account


def as_another_user() -> tuple[str, ...]:
    """A user with no passwd entry and no privileges, who owns what the test owns."""
    return (need.program("unshare"), "--map-user=1000750000", "--map-group=0")


def after_mounting(script: str, *arguments: object) -> tuple[str, ...]:
    """Runs a shell script in a private mount namespace first."""
    shell = ("sh", "-ec", f'{script}; shift {len(arguments)}; exec "$@"', "sh", *map(str, arguments))
    return (need.program("unshare"), "--map-root-user", "--mount", *shell)


def in_pod(account: Account) -> tuple[str, ...]:
    """Puts the account where the kubelet mounts it, for a command line that may not be added to."""
    script = 'mount -t tmpfs none /var/run; mkdir -p "$2"; cp "$1"/* "$2"'
    return after_mounting(
        script, account.service_account_dir, "/var/run/secrets/kubernetes.io/serviceaccount"
    )


def as_pid_1() -> tuple[str, ...]:
    return (need.program("unshare"), "--map-root-user", "--pid", "--fork", "--kill-child")
