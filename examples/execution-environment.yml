---
# An execution environment for AWX, in which freezes bind every job and every ad hoc command.
# Run scripts/release first, and then: ansible-builder build --file examples/execution-environment.yml --tag factsd
version: 3

images:
  base_image:
    name: rockylinux:9

dependencies:
  ansible_core:
    package_pip: ansible-core
  ansible_runner:
    package_pip: ansible-runner
  system:
    - openssh-clients

additional_build_files:
  - src: ../dist/*.whl
    dest: wheels

additional_build_steps:
  append_final:
    - COPY _build/wheels /tmp/wheels
    - RUN $PYCMD -m pip install --no-index --find-links /tmp/wheels factsd && rm -r /tmp/wheels
    # Ansible reads the collections and the plugins under this directory with no configuration.
    - RUN ANSIBLE_HOME=/usr/share/ansible factsd init --user
