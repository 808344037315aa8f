---
DOCUMENTATION:
  module: freeze_guard
  short_description: Say whether a host may be changed, and fail closed
  author: The factsd maintainers
  description:
    - Reads the host's facts afresh, never from a cache.
    - Also counts the inventory's freezes and the policy's calendar.
    - Under C(connection=local), it reads them over the connection that the inventory gives the host.
    - Only the verdict V(clear), or an override, sets RV(may_change). Test that before each change.
    - Prints the ticket and the reason of a freeze as a warning.
  options:
    fact_path:
      description:
        - The facts directory, or a list of them. A later one overrides an earlier one, file by file.
        - The default is the play's C(fact_path), then the variable C(factsd_fact_path), then C(/etc/ansible/facts.d).
      type: raw
    facts:
      description: Judge by these facts only. The default is the policy's C(facts), or else all.
      type: list
      elements: str
    action:
      description: Count only the freezes that block one of these. By default, every freeze in force counts.
      type: list
      elements: str
      choices: [packages, reboot, other]
    on_unknown:
      description: What to do when a broken fact, or a botched freeze, leaves the verdict unknown.
      type: str
      choices: [fail, warn]
      default: fail
    without_facts:
      description:
        - What to make of a network device, a Windows host or the controller as a delegate, whose facts factsd cannot read.
        - V(inventory) judges it by the inventory and the calendar alone, as enforcement does.
        - Only the collection takes this.
      type: str
      choices: [unknown, inventory]
      default: unknown
    on_stale:
      description: What to do when every freeze has expired or is too old.
      type: str
      choices: [fail, warn]
      default: warn
    custom_dir:
      description: Directories of Ruby custom facts, which the host's own Facter resolves. For O(dialect=facter).
      type: list
      elements: path
    dialect:
      description: Whose facts to read. Also the variable C(factsd_dialect).
      type: str
      choices: [ansible, facter, sysinspect]
      default: ansible
    timeout:
      description: How long each script may run, in seconds or like C(2m). Also the variable C(factsd_timeout).
      type: raw
      default: 60s
    jobs:
      description: How many scripts run at a time. Also the variable C(factsd_jobs).
      type: int
      default: 8
    max_size:
      description: The most that a file or a script's output may hold. Also the variable C(factsd_max_size).
      type: raw
      default: 16MiB
    max_total:
      description:
        - The most that all the facts may hold. Also the variable C(factsd_max_total).
        - The default is 32MiB, or twice a larger O(max_size).
      type: raw
    max_depth:
      description: How deeply a value may nest. Also the variable C(factsd_max_depth).
      type: int
      default: 200
    max_files:
      description: How many files a directory may hold. Also the variable C(factsd_max_files).
      type: int
      default: 10000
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
      support: none

EXAMPLES: |
  - name: Look for a freeze
    factsd.core.freeze_guard:
    register: guard

  - name: Reboot
    ansible.builtin.reboot:
    when: guard.may_change

RETURN:
  verdict:
    description: One of V(clear), V(frozen), V(stale) and V(unknown).
    returned: always
    type: str
  may_change:
    description: True only when the verdict is V(clear), or an override lasts.
    returned: always
    type: bool
  next_clear:
    description: When the change is first allowed, if nobody does anything. It is null if that takes a thaw, or is over 400 days away.
    returned: always
    type: str
  msg:
    description: The verdict and its grounds, in a line.
    returned: always
    type: str
  exemptions:
    description: As in C(factsd exemptions --format json).
    returned: always
    type: list
  problems:
    description: The C(path) and C(message) of each fact that is broken or unclear.
    returned: always
    type: list
  override:
    description: The C(ticket), C(reason), C(user), C(since) and C(expires) of an override that lasts, or null.
    returned: always
    type: dict
  help:
    description: The ways past what blocks the host.
    returned: always
    type: list
  read:
    description: The files in scope.
    returned: always
    type: list
