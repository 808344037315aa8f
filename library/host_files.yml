---
DOCUMENTATION:
  module: host_files
  short_description: Work out what to install on a host
  author: The factsd maintainers
  description:
    - A step of the playbook C(factsd.core.host_setup). It runs on the controller, and changes nothing.
  options:
    machine:
      description: What C(uname -m) prints on the host.
      type: str
      required: true

EXAMPLES: |
  - name: Choose the binary, and resolve the host's policy
    factsd.core.host_files:
      machine: x86_64
    register: host_files

RETURN:
  binary:
    description: The path on the controller of the whole C(factsd) for that machine.
    returned: success
    type: str
  policy:
    description: The host's policy, as JSON.
    returned: success
    type: str
  guard_arguments:
    description: The flags and directories for C(factsd guard) on that host, quoted for a shell.
    returned: success
    type: str
