---
DOCUMENTATION:
  module: freeze
  short_description: Freeze or thaw a host
  author: The factsd maintainers
  description:
    - Adds a freeze to C(exception.fact), extends the ticket's own, or lifts one. It leaves every other as it is.
    - Writes typed JSON atomically, keeps the file's other keys, mode and owner, and adds to the host's journal.
    - Keeps each term that is not given when a freeze is extended, and refuses a freeze that the audit would flag.
    - Refreshes C(exception) in an C(ansible_local) that was gathered earlier.
    - Never overwrites a script, or a file that it cannot parse.
  options:
    fact_path:
      description:
        - The facts directory, or a list of them. The last one is written to.
        - The default is the play's C(fact_path), then the variable C(factsd_fact_path), then C(/etc/ansible/facts.d).
      type: raw
    state:
      description: V(absent) lifts the freeze under O(ticket), or else the only one. It fails if there are several.
      type: str
      choices: [present, absent]
      default: present
    ticket:
      description: The change that approves the freeze. Required for O(state=present).
      type: str
    reason:
      description: Why the host must not change. Required for a new freeze.
      type: str
    until:
      description: The last day on which the freeze holds. O(state=present) needs this or O(for).
      type: str
      aliases: [expires]
    for:
      description:
        - How long it holds from now or O(starts), such as C(14d).
        - A later run with the same length changes nothing. To extend the freeze, give O(until) or another length.
      type: str
      aliases: [duration]
    owner:
      description: Who answers for it. The default is its present owner, or else the login user.
      type: str
    approver:
      description: Who approved it. Without this, a renewal or a later expiry has no approver.
      type: str
    replaces:
      description: Renew the freeze under this older ticket, and keep its age. That one holds until this one starts.
      type: str
    starts:
      description: The first day on which it holds.
      type: str
    only:
      description: Block only V(packages) or V(reboot). An empty list blocks every change again.
      type: list
      elements: str
    during:
      description: Hold only in this window or list of them, such as C(Mon-Fri 07:00-19:00 America/New_York) or C(day 28-3).
      type: raw
    except:
      description: Hold at all times but this window, such as C(2nd Tue 22:00-04:00), or list of them.
      type: raw
    all:
      description: With O(state=absent), lift every freeze in the file.
      type: bool
      default: false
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
      ticket: CHG0004417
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
  other_freezes:
    description: The file's other freezes, as they now stand.
    returned: success
    type: list
  lifted_before:
    description: Whether the journal shows that this ticket's freeze was lifted earlier.
    returned: when there is no freeze to lift
    type: bool
  verdict:
    description: The host's verdict afterwards.
    returned: when O(state=absent), outside check mode
    type: str
