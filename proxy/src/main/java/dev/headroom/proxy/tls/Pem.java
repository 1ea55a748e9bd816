package dev.headroom.proxy.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.net.ssl.SSLException;

/** A file of certificates or keys as it was when it was read. One file may hold both. */
public record Pem(Path file, String text) {
    private static final int MAX_BYTES = 4 << 20;
    private static final Pattern BLOCK =
            Pattern.compile("-----BEGIN ([A-Z0-9 ]{1,40})-----(?:[^-]++|-(?!----))*+-----END \\1-----");

    public static Pem read(Path file) throws SSLException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(MAX_BYTES + 1);
        } catch (IOException e) {
            throw new SSLException(file + (Files.exists(file) ? " cannot be read" : " does not exist"), e);
        }
        if (bytes.length > MAX_BYTES) {
            throw new SSLException(file + " is larger than 4 MB");
        }
        return new Pem(file, new String(bytes, ISO_8859_1));
    }

    /** The blocks whose label ends so, without what editors and tools put around them. */
    String blocks(String kind) throws SSLException {
        String found = BLOCK.matcher(text)
                .results()
                .filter(block -> block.group(1).endsWith(kind))
                .map(MatchResult::group)
                .flatMap(String::lines)
                .filter(line -> !line.isBlank())
                .map(line -> line.strip() + "\n")
                .collect(Collectors.joining());
        if (found.isEmpty()) {
            throw new SSLException(file + " holds no " + kind + " in PEM form");
        }
        return found;
    }

    List<X509Certificate> certificates() throws SSLException {
        var in = new ByteArrayInputStream(blocks("CERTIFICATE").getBytes(ISO_8859_1));
        try {
            return CertificateFactory.getInstance("X.509").generateCertificates(in).stream()
                    .map(X509Certificate.class::cast)
                    .toList();
        } catch (CertificateException e) {
            throw new SSLException(file + " holds a damaged certificate: " + e.getMessage(), e);
        }
    }

    /** Never the text, which may be a key. */
    @Override
    public String toString() {
        return file.toString();
    }
}
