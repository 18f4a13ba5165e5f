package devstack

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// Ports are drawn from below the range that the kernel uses for outgoing connections, one of
// which could otherwise take the port of a server while a drill has it stopped.
const firstPort, portCount = 12000, 20000

// A Port is a free TCP port on loopback that no other stack or test will pick until it is
// released, even while nothing listens on it.
type Port struct {
	Number int
	// claim is the UDP port of the same number: a machine-wide lock that dies with its process.
	claim net.PacketConn
}

// ReservePort finds and reserves a Port.
func ReservePort() (*Port, error) {
	var err error
	for range 200 {
		port := &Port{Number: firstPort + rand.N(portCount)}
		if port.claim, err = net.ListenPacket("udp", port.Addr()); err != nil {
			continue
		}
		if err = checkFree(port.Addr()); err == nil {
			return port, nil
		}
		port.Release()
	}
	return nil, fmt.Errorf("find a free port on loopback: %w", err)
}

// Addr returns the port as host:port.
func (p *Port) Addr() string { return loopback(p.Number) }

// Release lets others pick the port.
func (p *Port) Release() { _ = p.claim.Close() }

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

func checkFree(addr string) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return listener.Close()
}
