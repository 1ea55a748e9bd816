package dev.headroom.proxy.config;

/** Where a backend is logged in, and as whom. Backends with equal targets can stand in for each other. */
public record Target(String host, int port, String database, String role) {}
