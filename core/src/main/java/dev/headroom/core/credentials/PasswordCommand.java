package dev.headroom.core.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.headroom.core.settings.PasswordSettings;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a command for its output, within limits of time and size. Its standard error is this process's. */
final class PasswordCommand {
    private static final int MOST_BYTES = 64 * 1024;
    private static final long POLL_MILLIS = 10;

    private PasswordCommand() {}

    static String run(String command, Duration timeout) throws IOException {
        List<String> shell =
                File.separatorChar == '/' ? List.of("/bin/sh", "-c", command) : List.of("cmd", "/c", command);
        Process process = new ProcessBuilder(shell)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (InputStream in = process.getInputStream()) {
            process.getOutputStream().close();
            byte[] output = collect(process, in, timeout);
            if (process.exitValue() != 0) {
                throw new IOException("it ended with exit code " + process.exitValue());
            }
            // As in a password file, which the command may only be printing.
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(output)).toString().replaceFirst("^\uFEFF", "");
        } catch (CharacterCodingException e) {
            throw new IOException("its output is not UTF-8 text", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("it was stopped");
        } finally {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
        }
    }

    /** It reads only what has arrived, since a child that the command leaves behind can keep the pipe open for ever. */
    private static byte[] collect(Process process, InputStream in, Duration timeout)
            throws IOException, InterruptedException {
        long startedAt = System.nanoTime();
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        boolean ended = false;
        while (!ended) {
            if (System.nanoTime() - startedAt >= timeout.toNanos()) {
                throw new IOException("it did not finish within " + PasswordSettings.TIMEOUT.key());
            }
            ended = process.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS);
            output.writeBytes(in.readNBytes(in.available()));
            if (output.size() > MOST_BYTES) {
                throw new IOException("it printed more than " + MOST_BYTES + " bytes");
            }
        }
        return output.toByteArray();
    }
}
