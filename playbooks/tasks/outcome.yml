---
- name: Sort the hosts by whether that was done
  ansible.builtin.group_by:
    key: "factsd_{{ 'missed' if is_missed | bool else 'changed' if factsd_result is changed else 'unchanged' }}"
  vars:
    is_missed: "{{ factsd_result is failed or factsd_result is unreachable }}"
  changed_when: false
