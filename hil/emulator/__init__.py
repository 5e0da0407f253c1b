"""An IWR1443BOOST on two pseudo-terminals: the demo's dialogue and packets, with faults on request."""
