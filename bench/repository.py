"""How `lint` grows with the shapes of repository that could make it quadratic."""

from collections.abc import Callable
from pathlib import Path

from measure import report, seconds
from programs import FACTSD, write

DIRECTORY = "/etc/ansible/facts.d"


def shared_folder(size: int) -> dict[str, str]:
    files = {f"common/f{n}.fact": '{"a-b": 1}' for n in range(size)}
    for n in range(size):
        task = f"- copy: {{src: ../../../common/f{n}.fact, dest: {DIRECTORY}/}}\n"
        files[f"roles/r{n}/tasks/main.yml"] = task
    files["site.yml"] = "- hosts: all\n  roles:\n" + "".join(f"    - r{n}\n" for n in range(size))
    return files


def long_block(size: int) -> dict[str, str]:
    line = (
        "        {{% if ansible_local.a.k{0} is defined %}}{{{{ ansible_local.a.k{0}.keys }}}}{{% endif %}}\n"
    )
    return {"tasks.yml": "- debug:\n    msg: |\n" + "".join(line.format(n) for n in range(10 * size))}


def large_mapping(size: int) -> dict[str, str]:
    entries = "".join(f"  k{n}: {{on: 'yes'}}\n" for n in range(10 * size))
    option = "section: s, option: '{{ item.key }}', value: '{{ all[item.key].on }}'"
    tasks = [
        f"- ini_file: {{path: {DIRECTORY}/a.fact, {option}}}\n  with_dict: '{{{{ all }}}}'\n",
        f"- copy: {{content: '{{{{ item.value }}}}', dest: '{DIRECTORY}/{{{{ item.key }}}}.fact'}}\n",
        "  loop: '{{ all | dict2items }}'\n",
    ]
    return {"roles/r/defaults/main.yml": f"all:\n{entries}", "roles/r/tasks/main.yml": "".join(tasks)}


SHAPES: dict[str, Callable[[int], dict[str, str]]] = {
    "roles that share one folder": shared_folder,
    "references in one block": long_block,
    "entries in a looped mapping": large_mapping,
}


def growth(work: Path) -> None:
    for label, shape in SHAPES.items():
        times = []
        for size in (600, 6000):
            root = work / f"{shape.__name__}{size}"
            for name, text in shape(size).items():
                write(root / name, text)
            command = [FACTSD, "lint", root, "--format", "json"]
            times.append(min(seconds(command, accept=[1]) for _ in range(5)))
        report(f"ten times the {label}, times the time", times[1] / times[0], f"{times[1]:.2f} s", most=12)
