"""The back end that exchanges volts as Modbus/TCP registers, as a server or as a client."""
