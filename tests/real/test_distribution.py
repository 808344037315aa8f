"""`local` with `distribution`: `setup`'s own answer, kept on the host until what it comes from changes."""

import json

from private_root import PrivateRoot
from programs import LOCAL_ONLY, VERSIONS, Ansible, needs_root, write

pytestmark = needs_root
SUBSET = [*LOCAL_ONLY, "distribution"]


def without_interpreter(result):
    """And without the marker that Ansible itself adds to gathered facts."""
    facts = result["ansible_facts"]
    return {name: facts[name] for name in facts if "interpreter" not in name and not name.startswith("_")}


def test_a_warm_host_gives_setups_facts_in_one_call_with_no_python(ansible, sshd, work):
    write(work / "facts/app.fact", {"a": 1})
    arguments = {"gather_subset": SUBSET, "fact_path": f"{work}/facts"}
    with_python = {"a": sshd.host("free", ansible_python_interpreter="/usr/bin/python3")}
    stock = [{"name": "stock", "ansible.builtin.setup": arguments}]
    first = ansible.install().play(stock, with_python, gather_facts=True, **arguments).ok()
    before = sshd.sessions()
    warm = ansible.play([], {"a": sshd.host("free")}, gather_facts=True, **arguments).ok()
    assert sshd.sessions() - before == 1
    expected = without_interpreter(first["stock"])
    assert (
        without_interpreter(first["Gathering Facts"])
        == without_interpreter(warm["Gathering Facts"])
        == expected
    )

    # Another host, a damaged answer and another ansible-core each need `setup`, which has no Python here.
    def needs_setup(controller, name="a"):
        return controller.play([], {name: sshd.host("free")}, gather_facts=True, **arguments).status != 0

    assert needs_setup(ansible, "b")
    other = next(version for version in VERSIONS if version != ansible.version)
    assert needs_setup(Ansible(other, work).install())
    (kept,) = (path for path in sshd.copies("free") if path.name.startswith("distribution"))
    assert not needs_setup(ansible.install())
    kept.write_text(kept.read_text().replace(expected["ansible_os_family"], "Other"))
    assert needs_setup(ansible)
    healed = ansible.play([], with_python, gather_facts=True, **arguments).ok()
    assert without_interpreter(healed["Gathering Facts"]) == expected


def test_an_upgraded_release_file_gives_fresh_facts(newest, work):
    show = {
        "copy": {
            "content": "{{ {'v': ansible_facts.distribution_version} | to_json }}",
            "dest": f"{work}/seen",
        }
    }
    write(work / "play.yml", [{"hosts": "all", "gather_subset": SUBSET, "tasks": [show]}])
    host = "-i db01, -c local -e ansible_python_interpreter=/usr/bin/python3"
    play = f"cd {work}; ansible-playbook {host} play.yml"
    private = PrivateRoot(newest.install())
    try:
        seen = []
        for version in ("97", "97", "98"):
            release = f"NAME=Fedora\\nID=fedora\\nVERSION_ID={version}\\n"
            private.succeeds(f"rm -f /etc/debian_version; printf '{release}' >/usr/lib/os-release; {play}")
            seen.append(json.loads((work / "seen").read_text())["v"])
    finally:
        private.close()
    assert seen == ["97", "97", "98"]
