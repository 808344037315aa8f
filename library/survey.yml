---
DOCUMENTATION:
  module: survey
  short_description: The steps of the playbook factsd.core.survey
  author: The factsd maintainers
  description:
    - Run the playbook, or C(factsd survey), rather than this.
    - Each host is read as the C(factsd_*) variables of M(factsd.core.local_facts) say.
  options:
    step:
      description: V(begin) and V(finish) run once, and V(collect) runs on each host between them.
      type: str
      choices: [begin, collect, finish]
      required: true
    spool:
      description:
        - The directory on the controller that holds evidence until V(finish). V(begin) returns one.
        - Also the variable C(factsd_survey_spool). The default is a temporary one, which all three steps share.
      type: path
    slice:
      description: For V(begin). The inventory is only part of the fleet, so no host outside it counts as retired.
      type: bool
      default: false
    dest:
      description: For V(finish). The folder of surveys.
      type: path
  attributes:
    check_mode:
      description: Runs in check mode, and changes no fact there.
      support: full
    diff_mode:
      description: Shows what it changes.
      support: none

EXAMPLES: |
  - name: Survey the fleet
    ansible.builtin.import_playbook: factsd.core.survey

RETURN:
  spool:
    description: The spool.
    returned: for V(begin)
    type: str
  path:
    description: The new survey.
    returned: for V(finish)
    type: str
