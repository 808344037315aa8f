"""Which actions a shell line plainly takes. What a script or a variable does cannot be seen."""

from __future__ import annotations

import os
import re
import shlex

_REBOOTING = {"reboot", "shutdown", "poweroff", "halt", "kexec", "soft-reboot", "restart-computer"}
_PACKAGE_MANAGERS = {
    *(
        "apt",
        "apt-get",
        "aptitude",
        "dpkg",
        "unattended-upgrade",
        "unattended-upgrades",
        "do-release-upgrade",
    ),
    *("dnf", "dnf5", "microdnf", "tdnf", "yum", "rpm", "rpm-ostree", "dnf-automatic", "yum-cron", "leapp"),
    *("zypper", "transactional-update", "pacman", "apk", "emerge", "snap", "flatpak", "pkg", "pkcon"),
}
# A package manager with one of these as its first word only asks.
_QUERIES = re.compile(
    r"list(-\w+)?|search|show|info|policy|check-update|repolist|repoquery|provides|updateinfo|--version|--help"
)
_QUERY_FLAGS = {
    "rpm": re.compile(r"-[qV]\w*|--query|--verify|--eval"),
    "dpkg": re.compile(
        r"-[lsLS]|--list\w*|--status|--search|--get-selections|--print-[\w-]+|--compare-versions"
    ),
    "pacman": re.compile(r"-Q\w*"),
}
# Each runs a command that follows it, after options of its own.
_WRAPPERS = {
    *(
        "sudo",
        "doas",
        "env",
        "nohup",
        "nice",
        "ionice",
        "timeout",
        "time",
        "exec",
        "command",
        "setsid",
        "xargs",
    ),
    *("flock", "chroot", "stdbuf", "systemd-run", "systemd-inhibit", "su", "runuser", "eval", "busybox"),
    *("sh", "bash", "dash", "zsh", "ksh"),
}
_KEYWORDS = {"if", "then", "elif", "else", "do", "while", "until", "!", "{"}
_SEPARATORS = "();|&`\n"


def actions_of_line(line: str) -> set[str]:
    actions: set[str] = set()
    for words in _simple_commands(line):
        actions |= actions_of_words(words)
    return actions


def actions_of_words(words: list[str]) -> set[str]:
    while words and (words[0] in _KEYWORDS or re.match(r"\w+=", words[0])):
        words = words[1:]
    if not words:
        return set()
    program, rest = os.path.basename(words[0]).lower(), words[1:]
    if program in _WRAPPERS:
        return _actions_of_wrapped(program, rest)
    if _reboots(program, rest):
        return {"reboot"}
    if program in _PACKAGE_MANAGERS and not _only_asks(program, rest):
        return {"packages"}
    return set()


def is_a_reboot_unit(name: str) -> bool:
    return name.endswith(".target") and name.removesuffix(".target") in _REBOOTING


def _actions_of_wrapped(wrapper: str, words: list[str]) -> set[str]:
    """Only a wrapper knows which of its options take a value, so the first word that matters decides."""
    if wrapper == "command" and "-v" in words:
        return set()
    for index, word in enumerate(words):
        if re.search(r"[\s;&|]", word):
            if actions := actions_of_line(word):
                return actions
            continue
        program = os.path.basename(word)
        if program in (*_WRAPPERS, *_REBOOTING, *_PACKAGE_MANAGERS, "systemctl", "init", "telinit"):
            return actions_of_words(words[index:])
        is_an_option_or_its_value = word.startswith(("-", "/")) or (
            index > 0 and words[index - 1].startswith("-")
        )
        if not is_an_option_or_its_value and not re.match(r"\d|\w+=", word) and wrapper != "su":
            break
    return set()


def _reboots(program: str, rest: list[str]) -> bool:
    if program == "systemctl":
        starts_a_unit = "start" in rest or "isolate" in rest
        return any(word in _REBOOTING or (starts_a_unit and is_a_reboot_unit(word)) for word in rest)
    if program in ("init", "telinit"):
        return "0" in rest or "6" in rest
    return program in _REBOOTING and not {"-c", "--help", "--show"} & set(rest)


def _only_asks(program: str, rest: list[str]) -> bool:
    if program in _QUERY_FLAGS:
        return bool(rest and _QUERY_FLAGS[program].fullmatch(rest[0]))
    first = next((word for word in rest if not word.startswith("-")), rest[0] if rest else "")
    return bool(_QUERIES.fullmatch(first))


def _simple_commands(line: str) -> list[list[str]]:
    uncommented = re.sub(r"^\s*#.*", "", line.replace("\\\n", " "), flags=re.MULTILINE)
    lexer = shlex.shlex(uncommented, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        # An apostrophe in a comment or a here-document leaves a quote open.
        tokens = re.findall(r"[();|&`\n]|[^\s();|&`'\"]+", uncommented)
    commands: list[list[str]] = [[]]
    for token in tokens:
        if token and not token.strip(_SEPARATORS):
            commands.append([])
        else:
            commands[-1].append(token)
    return commands
