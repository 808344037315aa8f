---
# Writes a survey of the fleet on the controller, as `factsd survey` does, and fails if it saw no host.
# Its counts are in the run's stats, as `factsd_survey`.
#
# factsd_survey_dir    the folder of surveys (default: ./surveys)
# factsd_survey_slice  true if the inventory is only part of the fleet, as in a sliced AWX job
# factsd_survey_spool  a directory for the evidence until the survey is written (default: a temporary one)
# factsd_packages      false to leave out each host's holds, package log and pending updates
# factsd_root          the root whose packages are read (default: /, unless a facts directory is named)
- name: Survey the fleet's local facts
  hosts: "{{ factsd_hosts | default('all', true) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: [always]
  tasks:
    - name: List the hosts  # noqa: run-once[task]
      factsd.core.survey:
        step: begin
        slice: "{{ factsd_survey_slice | default(false) | bool }}"
      delegate_to: localhost
      run_once: true

    # A host that fails is recorded as unknown, which is a result like any other.
    - name: Collect each host's evidence  # noqa: ignore-errors
      factsd.core.survey:
        step: collect
      ignore_errors: true
      ignore_unreachable: true

# With localhost among its hosts, this runs even if the first play had none. One host is enough for it.
- name: Finish the survey
  hosts: localhost:all
  serial: 1
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: [always]
  tasks:
    - name: Write the survey
      factsd.core.survey:
        step: finish
        # `factsd survey` writes the file itself.
        dest: "{{ omit if factsd_spool_only is defined else factsd_survey_dir | default('surveys', true) }}"
      delegate_to: localhost
      register: factsd_survey

    - name: Say where it is, and fail if it saw no host
      ansible.builtin.assert:
        that: factsd_survey.seen > 0
        success_msg: "{{ factsd_survey.msg }}"
        fail_msg: "{{ factsd_survey.msg }}"
      when: factsd_survey.path is defined

    - name: Pass over the other hosts
      ansible.builtin.meta: end_play
