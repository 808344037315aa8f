---
DOCUMENTATION:
  module: host_files
  short_description: Work out what to install on a host
  author: The factsd maintainers
  description:
    - A step of the playbook C(factsd.core.host_setup). It runs on the controller, and changes nothing.
    - It fails if the veto is wanted, and the host has a package manager that cannot be hooked.
  options:
    probe:
      description: What the playbook's C(probe.sh) prints on the host.
      type: str
      required: true
    state:
      description: Whether factsd is being installed or removed.
      type: str
      choices: [present, absent]
      required: true
    veto:
      description: Whether the veto is wanted.
      type: bool
      required: true
    reboot_path:
      description: The script through which automatic updaters reboot.
      type: str
      required: true

EXAMPLES: |
  - name: Work out what the host needs
    factsd.core.host_files:
      probe: "{{ probe.stdout }}"
      state: present
      veto: true
      reboot_path: /usr/local/libexec/factsd-reboot
    register: host_files

RETURN:
  hooks:
    description: The C(template), C(dest) and C(mode) of each package manager's hook.
    returned: success
    type: list
  unattended_upgrade:
    description: Where the real C(unattended-upgrade) is, or null.
    returned: success
    type: str
  dnf_reboot:
    description: The new C(reboot_command) of dnf-automatic, or null if it needs no change.
    returned: success
    type: str
  binary:
    description: The path on the controller of the whole C(factsd) for the host.
    returned: when O(state=present)
    type: str
  policy:
    description: The host's policy, as JSON.
    returned: when O(state=present)
    type: str
  inventory:
    description: The inventory's freezes of the host, as JSON.
    returned: when O(state=present)
    type: str
  guard_arguments:
    description: The flags and directories for C(factsd guard) on the host, quoted for a shell.
    returned: when O(state=present)
    type: str
  fact_directories:
    description: The directories that may hold an override, quoted for a shell.
    returned: when O(state=present)
    type: str
