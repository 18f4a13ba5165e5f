package main

import (
	"fmt"
	"net"
	"strconv"
)

// address is the value of a --listen flag.
type address string

func (a address) Validate() error {
	if a == "" {
		return nil
	}
	_, port, _ := net.SplitHostPort(string(a))
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fmt.Errorf("%q is not a host and a port, such as 127.0.0.1:8080", string(a))
	}
	return nil
}

// browsable turns "every interface" into a host that a browser can open.
func browsable(listening string) string {
	if host, port, _ := net.SplitHostPort(listening); net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort("localhost", port)
	}
	return listening
}
