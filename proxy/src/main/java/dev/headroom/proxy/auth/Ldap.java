package dev.headroom.proxy.auth;

import com.unboundid.ldap.sdk.DereferencePolicy;
import com.unboundid.ldap.sdk.Filter;
import com.unboundid.ldap.sdk.LDAPConnection;
import com.unboundid.ldap.sdk.LDAPConnectionOptions;
import com.unboundid.ldap.sdk.LDAPException;
import com.unboundid.ldap.sdk.ResultCode;
import com.unboundid.ldap.sdk.SearchRequest;
import com.unboundid.ldap.sdk.SearchResultEntry;
import com.unboundid.ldap.sdk.SearchScope;
import com.unboundid.ldap.sdk.extensions.StartTLSExtendedRequest;
import com.unboundid.util.ssl.SSLSocketVerifier;
import dev.headroom.proxy.config.LdapOptions;
import dev.headroom.proxy.tls.Certificates;
import dev.headroom.proxy.tls.Pem;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks a password by binding with it, as PostgreSQL does: to a DN made from the name, or to one that a search finds. */
public final class Ldap {
    private static final Logger LOG = LoggerFactory.getLogger(Ldap.class);
    private static final int TIMEOUT_MILLIS = 10_000;

    /** A name with one of these could make the DN somebody else's. */
    private static final Pattern UNFIT_FOR_DN = Pattern.compile("[,+\"\\\\<>;=\\p{Cntrl}]|^[ #]| $");

    private final LdapOptions options;
    private final @Nullable Path authorities;

    /** Trusts the authorities in the file that LDAPTLS_CACERT names, as OpenLDAP's clients do, or else Java's. */
    public Ldap(LdapOptions options) {
        this(options, fileNamedBy("LDAPTLS_CACERT"));
    }

    Ldap(LdapOptions options, @Nullable Path authorities) {
        this.options = options;
        this.authorities = authorities;
    }

    private static @Nullable Path fileNamedBy(String variable) {
        String file = System.getenv(variable);
        return file == null || file.isEmpty() ? null : Path.of(file);
    }

    /** False also if no server can be asked, which is logged. */
    public boolean accepts(String user, String password) {
        for (String server : options.servers()) {
            try (LDAPConnection connection = connect(server)) {
                if (options.startTls()) {
                    connection.processExtendedOperation(new StartTLSExtendedRequest(tls()));
                }
                String dn = distinguishedName(connection, user);
                return dn != null && binds(connection, dn, password);
            } catch (LDAPException e) {
                // Its own message may quote the search, and so what a client sent.
                LOG.warn(
                        "The LDAP server {} could not check a password: {}",
                        server,
                        e.getResultCode().getName());
            } catch (IOException | GeneralSecurityException e) {
                warnOfTls(server, e);
            }
        }
        return false;
    }

    private LDAPConnection connect(String server) throws LDAPException, IOException, GeneralSecurityException {
        LDAPConnectionOptions settings = new LDAPConnectionOptions();
        settings.setUseSynchronousMode(true);
        settings.setConnectTimeoutMillis(TIMEOUT_MILLIS);
        settings.setResponseTimeoutMillis(TIMEOUT_MILLIS);
        settings.setSSLSocketVerifier(new NameCheck());
        return new LDAPConnection(options.ldaps() ? tls() : null, settings, server, options.port());
    }

    private SSLSocketFactory tls() throws IOException, GeneralSecurityException {
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(
                null,
                new TrustManager[] {Certificates.trusting(authorities == null ? null : Pem.read(authorities))},
                null);
        return context.getSocketFactory();
    }

    /** Null unless the name stands for exactly one entry. */
    private @Nullable String distinguishedName(LDAPConnection connection, String user) throws LDAPException {
        String base = options.baseDn();
        if (base == null) {
            return UNFIT_FOR_DN.matcher(user).find() ? null : options.prefix() + user + options.suffix();
        }
        if (options.bindDn() != null) {
            connection.bind(options.bindDn(), Objects.requireNonNullElse(options.bindPassword(), ""));
        }
        SearchScope scope = switch (options.scope()) {
            case BASE -> SearchScope.BASE;
            case ONE -> SearchScope.ONE;
            case SUB -> SearchScope.SUB;
        };
        String filter = options.searchFilter().replace("$username", Filter.encodeValue(user));
        List<SearchResultEntry> found = connection
                .search(base, scope, DereferencePolicy.NEVER, 2, 0, false, filter, SearchRequest.NO_ATTRIBUTES)
                .getSearchEntries();
        return found.size() == 1 ? found.get(0).getDN() : null;
    }

    private static boolean binds(LDAPConnection connection, String dn, String password) throws LDAPException {
        try {
            connection.bind(dn, password);
            return true;
        } catch (LDAPException e) {
            if (e.getResultCode().equals(ResultCode.INVALID_CREDENTIALS)) {
                return false;
            }
            throw e;
        }
    }

    /** The library's own check excuses a loopback address, which may be a tunnel to anywhere. */
    private static final class NameCheck extends SSLSocketVerifier {
        @Override
        public void verifySSLSocket(String host, int port, SSLSocket socket) throws LDAPException {
            try {
                socket.setSoTimeout(TIMEOUT_MILLIS);
                if (!Certificates.isFor((X509Certificate) socket.getSession().getPeerCertificates()[0], host)) {
                    throw new GeneralSecurityException("the certificate is not for that host");
                }
            } catch (IOException | GeneralSecurityException e) {
                warnOfTls(host, e);
                throw new LDAPException(ResultCode.CONNECT_ERROR, e);
            }
        }
    }

    private static void warnOfTls(String server, Exception cause) {
        LOG.warn("Cannot use TLS with the LDAP server {}: {}", server, cause.getMessage());
    }
}
