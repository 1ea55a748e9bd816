/** Those outside the proxy who vouch for a client: an LDAP directory and the operating system. All of it blocks. */
@NullMarked
package dev.headroom.proxy.auth;

import org.jspecify.annotations.NullMarked;
