---
# Stands in for `factsd_patch_handlers`. Ansible warns about a file with no task.
- name: No handlers were given
  ansible.builtin.debug:
    msg: Set factsd_patch_handlers to the path of your handlers.
