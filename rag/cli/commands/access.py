"""`rag access` and `rag users`: who may read what, and who is in which group."""

import argparse
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from rag.cli import common, output
from rag.errors import NotIndexed, StoreError, UsageError
from rag.messages import Note
from rag.paths import path_of
from rag.text.decoding import as_text

if TYPE_CHECKING:
    from rag.store.protocol import Snapshot, Store
    from rag.store.service.accounts import Account, Accounts

# `rag access`: who may read what, what is in doubt, and an admin's word on it.


def add_access(commands: common.Commands) -> None:
    parser = common.add_command(commands, "access", Note("help.access"))
    parser.add_argument(
        "action",
        nargs="?",
        default="list",
        choices=["list", "open", "restrict"],
        help=Note("help.access_action"),
    )
    parser.add_argument("path", nargs="?", metavar="PATH", help=Note("help.access_path"))
    parser.add_argument(
        "--group", type=as_text, action="append", metavar="G", help=Note("help.access_group")
    )
    common.add_json_option(parser)
    parser.set_defaults(run=run_access)


def run_access(options: argparse.Namespace) -> int:
    from rag.settings import load_settings
    from rag.store.opening import losses_of, open_store

    if (options.path is None) != (options.action == "list"):
        raise UsageError(Note("access.wrong_arguments"))
    if bool(options.group) != (options.action == "restrict"):
        raise UsageError(Note("access.wrong_group_option"))
    store = open_store(index := load_settings(index=options.index).index)
    store.access.warns = False  # they are this command's output
    changed = _change(store, options) if options.path else None
    with store.snapshot(may_be_empty=True) as snapshot:
        _show(store, snapshot, changed, losses_of(index), as_json=options.json)
    return common.DONE


def _change(store: "Store", options: argparse.Namespace) -> set[Path]:
    """Returns the files that it concerned."""
    from rag.store.access_decisions import needing_one_of, opening, opening_folder, with_groups

    with store.snapshot(may_be_empty=True) as snapshot:
        path, permissions = _meant_by(options.path, snapshot), store.access.of(snapshot)
        is_upload = str(path.parent) in snapshot.manifest.choices.uploads
        is_upload = is_upload and path in permissions.needs
        problems = permissions.problems_at(path)
        is_in_doubt = any(problem.kind == "groups" for problem in problems)
        if options.group and not (is_upload or is_in_doubt):
            raise UsageError(Note("access.not_an_upload", path=options.path))
        if options.group or (is_upload and not any(p.can_be_opened for p in problems)):
            needs = needing_one_of(options.group or [])
            decisions = with_groups(store.access, snapshot, path, needs)
        elif problems:
            decisions = opening(store.access, snapshot, problems)
        else:
            decisions = opening_folder(store.access, snapshot, path)
    store.access.save(decisions)
    return {text.path for text in decisions}


def _meant_by(given: str, snapshot: "Snapshot") -> Path:
    """A path that is there, or that the index knows; else a name that files are cited by."""
    from rag.indexing.folders.files import display_name
    from rag.indexing.folders.roots import located

    place = located(path_of(given))
    files = {document.path: document.name for document in snapshot.documents}
    files |= {file.path: file.state.name for file in snapshot.left_out()}
    known = {display_name(p): p for path in files for p in (path, *path.parents)}
    for spelling in (path_of(given).absolute(), place):
        if found := known.get(display_name(spelling)):
            return found
    name = display_name(path_of(given))
    cited = {
        path.parents[own.removeprefix(name).count("/") - 1] if own != name else path
        for path, own in files.items()
        if own == name or own.startswith(f"{name}/")
    }
    if len(cited) == 1:
        return cited.pop()
    if cited or not place.exists():
        raise NotIndexed(Note("access.no_single_place", path=given))
    return place


def _show(
    store: "Store",
    snapshot: "Snapshot",
    only: set[Path] | None,
    losses: list[Note],
    *,
    as_json: bool,
) -> None:
    from rag.access.viewer import in_order

    permissions = store.access.of(snapshot)
    names = {file.path: file.state.name for file in snapshot.left_out()}
    names |= {document.path: document.name for document in snapshot.documents}
    files = {
        name: in_order(permissions.needs[path])
        for path, name in sorted(names.items(), key=lambda item: item[1])
        if (permissions.needs[path] if only is None else path in only)
    }
    problems = [(p, p.line(store.access.index_option)) for p in permissions.problems]
    if as_json:
        listed = [
            {"kind": problem.kind, "path": as_text(str(problem.place)), "message": line}
            for problem, line in problems
        ]
        entries = [{"file": name, "access": access} for name, access in files.items()]
        output.show_json({"files": entries, "problems": listed, "restores": losses})
        return
    for name, access in files.items():
        readers = readers_in_words(access) or Note("access.everyone")
        output.show(Note("common.about", subject=name, what=readers))
    if not files:
        output.show(Note("access.nothing_restricted") if only is None else Note("access.done"))
    for _, line in problems:
        output.show(output.as_line(Note("access.to_settle", problem=line)))
    for loss in losses if only is None else ():
        output.show(output.as_line(Note("common.note", what=loss)))


def readers_in_words(access: list[list[str]]) -> Note | None:
    """None if anyone may read it."""
    if not access:
        return None
    if not all(access):
        return Note("access.only_admins")
    deciding = [groups for groups in access if not any(set(o) < set(groups) for o in access)]
    return Note("access.only_groups", lists=[Note("access.any_group", groups=g) for g in deciding])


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
    from rag.store.service.accounts import Account, checked_groups, checked_name, only_account_named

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
        output.notice(_account_line(account))
    else:
        accounts.remove(removed := only_account_named(accounts, account.name))
        output.notice(Note("cli.account_removed", name=removed.name))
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
        output.notice(output.as_line(Note("common.note", what=error)))
        return
    named = groups_in(needs.values())
    if named and (unknown := [group for group in groups if group not in named]):
        output.notice(Note("cli.unknown_groups", unknown=unknown, named=sorted(named)))


def _show_token(token: str, name: str, *, as_json: bool) -> None:
    output.notice(Note("cli.token_follows", name=name))
    if as_json:
        output.show_json({"name": name, "token": token})
    else:
        output.show(token)


def _list_accounts(accounts: "Accounts", *, as_json: bool) -> None:
    from dataclasses import asdict

    listed = accounts.listed()
    if as_json:
        output.show_json({"users": [asdict(account) | {"id": account.id} for account in listed]})
    elif listed:
        bearers = Counter(account.name for account in listed)
        for account in listed:
            output.show(_account_line(account, with_id=bearers[account.name] > 1))
    else:
        output.notice(Note("cli.no_accounts"))


def _account_line(account: "Account", *, with_id: bool = False) -> Note:
    no_groups = Note(_WHY_NO_GROUPS.get(account.groups_unknown or "", "cli.account_no_groups"))
    facts = [
        with_id and Note("cli.account_id", id=account.id),
        Note("cli.account_groups", groups=account.groups) if account.groups else no_groups,
        account.is_admin and Note("cli.account_admin"),
        account.expires and Note("cli.account_signed_in", expires=account.expires),
    ]
    return Note("cli.account", name=account.name, facts=list(filter(None, facts)))
