# Prints the custom facts as JSON. The arguments are a directory of external facts, then the custom directories.
result = $stdout.dup
$stdout.reopen($stderr)
require "facter"
require "json"

# Left alone, Facter asks cloud metadata addresses.
cloud = %w[EC2 GCE az_metadata cloud cloud.provider ec2_metadata ec2_userdata gce]
Facter::Options[:block_list] = cloud
Facter::Options[:blocked_facts] = cloud
Facter::Options[:external_dir] = [ARGV.shift]
Facter::Options[:cache] = false
Facter.search(*ARGV.map { |directory| File.expand_path(directory) })
names = LegacyFacter.collection.custom_facts.keys
result.write(JSON.generate(names.to_h { |name| [name, LegacyFacter.collection.fact(name)&.value] }))
exit(Facter::Log.errors? ? 1 : 0)
