---
DOCUMENTATION:
  module: override
  short_description: Let changes through to a frozen host for a short, recorded time
  author: The factsd maintainers
  description:
    - Lifts no freeze. While it lasts, the guard keeps its verdict, even V(unknown), but sets C(may_change).
    - The host's journal records who began and ended it.
  options:
    fact_path:
      description:
        - The facts directory, or a list of them.
        - The default is the play's C(fact_path), then the variable C(factsd_fact_path), then C(/etc/ansible/facts.d).
      type: raw
    dialect:
      description: Whose default directories to use. Also the variable C(factsd_dialect).
      type: str
      choices: [ansible, facter, sysinspect]
      default: ansible
    state:
      description: V(present) begins an override from now, in place of any other. V(absent) ends it.
      type: str
      choices: [present, absent]
      default: present
    ticket:
      description: The incident or the change that calls for it. Required for O(state=present).
      type: str
    reason:
      description: Why the host must change now. Required for O(state=present).
      type: str
    for:
      description: How long it lasts, such as C(2h), up to the policy's C(max_override). Required for O(state=present).
      type: str
      aliases: [duration]
    config:
      description: The policy file on the controller. Also the variable C(factsd_config).
      type: path
    policy:
      description: Settings as in C(factsd.yml). Each overrides the policy file's.
      type: dict
  attributes:
    check_mode:
      description: Runs in check mode, and writes nothing there.
      support: full
    diff_mode:
      description: Shows what it changes.
      support: none

EXAMPLES: |
  - name: Break the glass
    factsd.core.override:
      ticket: INC0000912
      reason: openssl hotfix
      for: 2h
    become: true

  - name: End the override
    factsd.core.override:
      state: absent
    become: true

RETURN:
  override:
    description: Its C(ticket), C(reason), C(user), C(since) and C(expires), or null once it has ended.
    returned: success
    type: dict
