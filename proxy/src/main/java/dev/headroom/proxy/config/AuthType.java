package dev.headroom.proxy.config;

/** How clients prove who they are. */
public enum AuthType {
    SCRAM_SHA_256,
    /** MD5, or SCRAM for a user whose secret is a SCRAM verifier. */
    MD5,
    TRUST
}
