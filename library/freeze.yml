---
DOCUMENTATION:
  module: freeze
  short_description: Freeze or thaw a host
  author: The factsd maintainers
  description:
    - Writes C(change_control) in C(exception.fact) as typed JSON, atomically, and keeps the file's other keys.
    - Keeps C(since) when a freeze is extended, and refuses a freeze that the audit would flag.
    - Never overwrites a script, or a file that it cannot parse.
  options:
    fact_path:
      description:
        - The facts directory, or a list of them. The last one is written to.
        - The default is the play's C(fact_path), then the variable C(factsd_fact_path), then C(/etc/ansible/facts.d).
      type: raw
    state:
      description: Whether the host is frozen.
      type: str
      choices: [present, absent]
      default: present
    ticket:
      description: The change that approves the freeze. Required for O(state=present).
      type: str
    reason:
      description: Why the host must not change. Required for O(state=present).
      type: str
    until:
      description: The last day on which the freeze holds. O(state=present) needs this or O(for).
      type: str
      aliases: [expires]
    for:
      description: How long it holds from now, such as C(14d). A run on a later day extends it; O(until) does not.
      type: str
      aliases: [duration]
    owner:
      description: Who answers for it. The default is its present owner, or else the login user.
      type: str
    config:
      description:
        - The policy file on the controller. Also the variable C(factsd_config).
        - The default is the nearest C(factsd.yml) above the working directory, then above the playbook.
        - Only the collection takes this. Give the plain binary in C(library/) a O(policy).
      type: path
    policy:
      description: Settings as in C(factsd.yml). Each overrides the policy file's.
      type: dict
    max_age:
      description: How old an exemption may be, such as C(30d), whatever the policy says.
      type: str
  attributes:
    check_mode:
      description: Runs in check mode, and changes no fact there.
      support: full
    diff_mode:
      description: Shows what it changes.
      support: full

EXAMPLES: |
  - name: Freeze for the migration
    factsd.core.freeze:
      ticket: CHG0004417
      reason: storage migration
      for: 14d
    become: true

  - name: Thaw
    factsd.core.freeze:
      state: absent
    become: true

RETURN:
  path:
    description: The file.
    returned: success
    type: str
  change_control:
    description: The mapping as it now stands.
    returned: success
    type: dict
  verdict:
    description: The host's verdict afterwards.
    returned: when O(state=absent), outside check mode
    type: str
