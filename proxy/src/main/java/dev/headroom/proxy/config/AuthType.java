package dev.headroom.proxy.config;

/** How clients prove who they are. */
public enum AuthType {
    SCRAM_SHA_256,
    /** MD5, or SCRAM for a user whose secret is a SCRAM verifier. */
    MD5,
    PLAIN,
    TRUST,
    /** As trust, for any name. The database must force a user, and everybody may run SHOW on the console. */
    ANY,
    CERT,
    /** The operating system's user at the other end of a Unix socket. */
    PEER,
    LDAP,
    /** The hba file decides. No {@link AuthRule} has this method. */
    HBA,
    REJECT
}
