# A PCI tree laid out as the kernel does it, for the test's sandbox: `load lib/pci`.

# pci_start: an empty bus. $PCI/ADDRESS is then each device's folder.
pci_start() {
	fake_dir /sys/bus/pci
	PCI=$T/fake/sys/bus/pci/devices
	mkdir -p "$PCI"
}

# pci_device ADDRESS VENDOR:DEVICE CLASS [PARENT]: with no parent it is on a root bus.
pci_device() {
	local path=../tree/pci${1%:*}/$1
	[[ -z ${4:-} ]] || path=$(readlink "$PCI/$4")/$1
	mkdir -p "$PCI/$path"
	ln -s "$path" "$PCI/$1"
	echo "0x${2%:*}" >"$PCI/$1/vendor"
	echo "0x${2#*:}" >"$PCI/$1/device"
	echo "0x${3}00" >"$PCI/$1/class"
}

# pci_link ADDRESS current|max WIDTH SPEED
pci_link() {
	echo "$3" >"$PCI/$1/$2_link_width"
	LC_ALL=C printf '%.1f GT/s PCIe\n' "$4" >"$PCI/$1/$2_link_speed"
}

# pci_card BUS VENDOR:DEVICE CLASS [WIDTH]: 0000:BUS:00.0 at its best, under port 0000:00:BUS.0.
pci_card() {
	local port=0000:00:$1.0 card=0000:$1:00.0 end
	pci_device "$port" 8086:2030 0604
	pci_device "$card" "$2" "$3" "$port"
	for end in "$port" "$card"; do
		pci_link "$end" max "${4:-16}" 32
		pci_link "$end" current "${4:-16}" 32
	done
}

pci_driver() {
	ln -sfn "../../drivers/$2" "$PCI/$1/driver"
}
