---
DOCUMENTATION:
  module: skipped
  short_description: List the hosts that a guard has stopped
  author: The factsd maintainers
  description:
    - A step of the playbook C(factsd.core.patch). It runs on the controller, once for the whole play.
    - It also lists the hosts that were unreachable, and whatever enforcement has held back.
  options:
    guards:
      description: For each action, the variable in which the hosts registered the guard's result.
      type: dict
    dest:
      description: Where to write the list as CSV. It is written in check mode too.
      type: path
    state:
      description: V(absent) only removes an earlier list at O(dest).
      type: str
      choices: [present, absent]
      default: present

EXAMPLES: |
  - name: List the hosts that were skipped
    factsd.core.skipped:
      guards: {packages: skip_frozen_guard}
      dest: skipped.csv
    run_once: true

RETURN:
  lines:
    description: One for each host and freeze, with its ticket, owner and reason.
    returned: success
    type: list
  path:
    description: The file.
    returned: when O(dest) is given
    type: str
