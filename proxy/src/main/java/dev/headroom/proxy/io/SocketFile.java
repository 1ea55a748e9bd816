package dev.headroom.proxy.io;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.headroom.proxy.config.UnixSocket;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The file of a listening Unix socket. It is made under another name and renamed, so it never has the wrong permissions
 * under its own, and passes from one process to the next without a gap.
 *
 * @param identity tells it from a successor's file of the same name
 */
record SocketFile(Path path, Object identity) {
    private static final Logger LOG = LoggerFactory.getLogger(SocketFile.class);

    interface Binder {
        void bind(String path) throws IOException;
    }

    /** @param replacing take the name even from a process that still listens there */
    static SocketFile create(Path path, UnixSocket options, boolean replacing, Binder binder) throws IOException {
        if (!Files.isDirectory(Path.of(options.directory()))) {
            throw new IOException("there is no such directory");
        }
        if (Files.exists(path, NOFOLLOW_LINKS)) {
            if (!attributes(path).isOther()) {
                throw new IOException("a file that is not a socket is in the way");
            }
            if (!replacing && isListening(path)) {
                throw new IOException("the unix socket is in use");
            }
        }
        Path draft = path.resolveSibling(
                ".s." + Integer.toHexString(ThreadLocalRandom.current().nextInt()));
        binder.bind(draft.toString());
        try {
            permit(draft, options);
            Object identity = attributes(draft).fileKey();
            return new SocketFile(Files.move(draft, path, StandardCopyOption.ATOMIC_MOVE), identity);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    /** The file of a socket that an older process has passed on. */
    static SocketFile inherit(Path path, UnixSocket options) throws IOException {
        permit(path, options);
        return new SocketFile(path, attributes(path).fileKey());
    }

    private static void permit(Path file, UnixSocket options) throws IOException {
        try {
            if (options.group() != null) {
                Files.getFileAttributeView(file, PosixFileAttributeView.class, NOFOLLOW_LINKS)
                        .setGroup(file.getFileSystem()
                                .getUserPrincipalLookupService()
                                .lookupPrincipalByGroupName(options.group()));
            }
            Files.setAttribute(file, "unix:mode", options.mode());
        } catch (UserPrincipalNotFoundException e) {
            throw new IOException("unix_socket_group: there is no group \"" + options.group() + "\"", e);
        }
    }

    /** A file that refuses connections was left by a process that has ended. */
    private static boolean isListening(Path path) throws IOException {
        try {
            SocketChannel.open(UnixDomainSocketAddress.of(path)).close();
            return true;
        } catch (ConnectException e) {
            return false;
        }
    }

    private static BasicFileAttributes attributes(Path path) throws IOException {
        return Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
    }

    void remove() {
        try {
            if (Files.exists(path, NOFOLLOW_LINKS)
                    && identity.equals(attributes(path).fileKey())) {
                Files.delete(path);
            }
        } catch (IOException e) {
            LOG.warn("Could not remove the socket {}: {}", path, Causes.describe(e));
        }
    }
}
