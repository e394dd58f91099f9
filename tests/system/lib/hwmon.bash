# Sensor chips on a hand-written sysfs tree, for the real libsensors: `load lib/hwmon`.

# hwmon_start: inside, there are no chips and no CPUs but those that the test writes.
hwmon_start() {
	fake_dir /sys/class/hwmon
	fake_dir /sys/devices/system/cpu
}

# chip DRIVER BUS DEVICE [FILE=VALUE...]: adds the chip, or changes its files.
chip() {
	local dir=$T/fake/sys/class/hwmon/hwmon-$1 setting
	if [[ ! -e $dir ]]; then
		mkdir -p "$dir" "$T/devices/$3" "$T/bus/$2"
		ln -s "$T/devices/$3" "$dir/device"
		ln -s "$T/bus/$2" "$T/devices/$3/subsystem"
		echo "$1" >"$dir/name"
	fi
	for setting in "${@:4}"; do echo "${setting#*=}" >"$dir/${setting%%=*}"; done
}

# coretemp [FILE=VALUE...]: one package with one core, at 55 degrees until that is changed.
coretemp() {
	chip coretemp platform coretemp.0 'temp1_label=Package id 0' 'temp2_label=Core 0' \
		temp{1,2}_{input=55000,max=80000,crit=100000,crit_alarm=0} "$@"
}
