import argparse
from collections import Counter
from typing import TYPE_CHECKING

from rag.cli import common
from rag.errors import StoreError, UsageError
from rag.messages import Note
from rag.text.decoding import as_text

if TYPE_CHECKING:
    from rag.store.accounts import Account, Accounts

_WHY_NO_GROUPS = {
    "too_many": "cli.account_too_many_groups",
    "userinfo_failed": "cli.account_userinfo_failed",
}


def add_users(commands: common.Commands) -> None:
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
    parser.set_defaults(run=run_users)


def run_users(options: argparse.Namespace) -> int:
    from rag.store.accounts import Account, checked_groups, checked_name, only_account_named

    action, accounts = options.action, common.open_accounts(options)
    if (options.group or options.admin) and action not in ("add", "change"):
        raise UsageError(Note("cli.role_options_alone"))
    if (options.name is None) != (action == "list"):
        code = "cli.takes_no_name" if action == "list" else "cli.needs_name"
        raise UsageError(Note(code, action=action))
    if action == "list":
        _list_accounts(accounts, as_json=options.json)
        return common.DONE
    account = Account(checked_name(options.name), checked_groups(options.group), options.admin)
    if action == "add":
        _show_token(accounts.add(account), account.name, as_json=options.json)
    elif action == "token":
        _show_token(accounts.replace_token(account.name), account.name, as_json=options.json)
    elif action == "change":
        accounts.change(account)
        common.notice(_account_line(account))
    else:
        accounts.remove(removed := only_account_named(accounts, account.name))
        common.notice(Note("cli.account_removed", name=removed.name))
    if action in ("add", "change"):
        _note_typos(options, account.groups)
    return common.DONE


def _note_typos(options: argparse.Namespace, groups: tuple[str, ...]) -> None:
    """A mistyped index or group is no error, since it may be yet to come."""
    from rag.access.viewer import groups_in
    from rag.settings import load_settings
    from rag.store.opening import open_store

    store = open_store(load_settings(index=options.index).index)
    try:
        with store.snapshot(may_be_empty=True) as snapshot:
            needs = store.access.of(snapshot).needs
    except StoreError as error:
        common.notice(common.as_line(Note("cli.note", what=error)))
        return
    named = groups_in(needs.values())
    if named and (unknown := [group for group in groups if group not in named]):
        common.notice(Note("cli.unknown_groups", unknown=unknown, named=sorted(named)))


def _show_token(token: str, name: str, *, as_json: bool) -> None:
    common.notice(Note("cli.token_follows", name=name))
    if as_json:
        common.show_json({"name": name, "token": token})
    else:
        common.show(token)


def _list_accounts(accounts: "Accounts", *, as_json: bool) -> None:
    from dataclasses import asdict

    listed = accounts.listed()
    if as_json:
        common.show_json({"users": [asdict(account) | {"id": account.id} for account in listed]})
    elif listed:
        bearers = Counter(account.name for account in listed)
        for account in listed:
            common.show(_account_line(account, with_id=bearers[account.name] > 1))
    else:
        common.notice(Note("cli.no_accounts"))


def _account_line(account: "Account", *, with_id: bool = False) -> Note:
    no_groups = Note(_WHY_NO_GROUPS.get(account.groups_unknown or "", "cli.account_no_groups"))
    facts = [
        with_id and Note("cli.account_id", id=account.id),
        Note("cli.account_groups", groups=account.groups) if account.groups else no_groups,
        account.is_admin and Note("cli.account_admin"),
        account.expires and Note("cli.account_signed_in", expires=account.expires),
    ]
    return Note("cli.account", name=account.name, facts=list(filter(None, facts)))
