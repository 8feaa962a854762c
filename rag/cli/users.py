import argparse
from collections import Counter
from typing import TYPE_CHECKING

from rag.access.viewer import groups_in
from rag.cli import common
from rag.errors import StoreError, UsageError
from rag.messages import Note
from rag.paths import as_text

if TYPE_CHECKING:
    from rag.store.accounts import Account, Accounts

_WHY_NO_GROUPS = {
    "too_many": "groups unknown: too many for the provider to send",
    "userinfo_failed": "groups unknown: the provider's UserInfo failed",
}


def add_to(commands: common.Commands) -> None:
    parser = common.add_command(commands, "users", Note("help.users"))
    parser.add_argument(
        "action",
        choices=["add", "list", "change", "token", "remove"],
        help=Note("help.users_action"),
    )
    parser.add_argument("name", nargs="?", type=as_text, metavar="NAME")
    parser.add_argument(
        "--group",
        type=as_text,
        action="extend",
        nargs="+",
        default=[],
        metavar="G",
        help=Note("help.users_group"),
    )
    parser.add_argument("--admin", action="store_true", help=Note("help.users_admin"))
    common.add_json_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from rag.store.accounts import Account, checked_groups, checked_name, only_account_named

    action, accounts = options.action, common.open_accounts(options)
    if (options.group or options.admin) and action not in ("add", "change"):
        raise UsageError("--group and --admin go with add and change")
    if (options.name is None) != (action == "list"):
        wanted = "no NAME" if options.name else "a NAME, before any --group"
        raise UsageError(f"rag users {action} takes {wanted}")
    if action == "list":
        _list(accounts, as_json=options.json)
        return common.DONE
    account = Account(checked_name(options.name), checked_groups(options.group), options.admin)
    if action == "add":
        _show_token(accounts.add(account), account.name, as_json=options.json)
    elif action == "token":
        _show_token(accounts.replace_token(account.name), account.name, as_json=options.json)
    elif action == "change":
        accounts.change(account)
        common.notice(_line(account))
    else:
        accounts.remove(removed := only_account_named(accounts, account.name))
        common.notice(f"Removed {removed.name}.")
    if action in ("add", "change"):
        _note_slips(options, account.groups)
    return common.DONE


def _note_slips(options: argparse.Namespace, groups: tuple[str, ...]) -> None:
    """A mistyped index or group is no error, since it may be yet to come."""
    from rag.settings import load_settings
    from rag.store.opening import open_store

    store = open_store(load_settings(index=options.index).index)
    try:
        with store.snapshot(may_be_empty=True) as snapshot:
            needs = store.access.of(snapshot).needs
    except StoreError as error:
        common.notice(common.as_line(f"note: {error}"))
        return
    named = groups_in(needs.values())
    if named and (unknown := [group for group in groups if group not in named]):
        common.notice(
            f"note: no rule names {', '.join(unknown)}; they name {', '.join(sorted(named))}"
        )


def _show_token(token: str, name: str, *, as_json: bool) -> None:
    common.notice(f"The token of {name}. It is stored only as a hash, and is not shown again:")
    if as_json:
        common.show_json({"name": name, "token": token})
    else:
        common.show(token)


def _list(accounts: "Accounts", *, as_json: bool) -> None:
    from dataclasses import asdict

    listed = accounts.listed()
    if as_json:
        common.show_json({"users": [asdict(account) | {"id": account.id} for account in listed]})
    elif listed:
        bearers = Counter(account.name for account in listed)
        common.show("\n".join(_line(a, with_id=bearers[a.name] > 1) for a in listed))
    else:
        common.notice("There are no accounts. Add one with: rag users add NAME --group G")


def _line(account: "Account", *, with_id: bool = False) -> str:
    no_groups = _WHY_NO_GROUPS.get(account.groups_unknown or "", "no groups")
    facts = [
        f"id: {account.id}" if with_id else None,
        f"groups: {', '.join(account.groups)}" if account.groups else no_groups,
        "admin" if account.is_admin else None,
        account.expires and f"signed in through the provider until {account.expires}",
    ]
    return f"{account.name}  ({'; '.join(filter(None, facts))})"
