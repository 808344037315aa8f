---
- name: List the hosts that were missed  # noqa: run-once[task]
  ansible.builtin.set_stats:
    data:
      factsd_missed: "{{ groups.factsd_missed | default([]) | sort }}"
    aggregate: false
  run_once: true

- name: Fail if a host was missed, or none matched  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ 'These hosts were not ' ~ factsd_done ~ ': ' ~ missed | join(', ') if missed else 'No host matches.' }}"
  vars:
    missed: "{{ groups.factsd_missed | default([]) | sort }}"
  when: missed | length > 0 or 'factsd_reached' not in groups
  run_once: true
