package dev.headroom.contract.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.headroom.jdbc.Headroom;
import dev.headroom.jdbc.Tenant;
import dev.headroom.jdbc.TenantDatabase;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A process with the JDBC pool and its load. It takes a command a line, and answers each among its {@link Reports}. */
final class Application {
    static final String DONE = "done ";

    private final List<Desk> desks = Desk.ofPool();
    private final List<FileInputStream> hoard = new ArrayList<>();
    private final Headroom pools;
    private final Load load;

    private Application(Plan plan, int port, long seed, int incarnation) {
        Headroom.Builder builder = Headroom.builder()
                .environment(Map.of())
                .url(desks.get(0).url(port))
                .set("tenancy.databases.max_connections", Census.POOL_SIZE)
                .resolver(name -> Optional.of(
                        TenantDatabase.at(desks.get(Desk.TENANTS.indexOf(name)).url(port))));
        plan.settings().stream().map(pair -> pair.split("=", 2)).forEach(pair -> builder.set(pair[0], pair[1]));
        pools = builder.build();
        Door door = desk -> {
            Tenant tenant = pools.tenant(desk.tenant());
            return (desk.reader() ? tenant.reads() : tenant.writes()).getConnection();
        };
        load = new Load(
                desks, new Load.Setup(door, true, plan.beat, seed, incarnation, new Reports(System.out::println)));
    }

    public static void main(String[] arguments) throws Exception {
        var application = new Application(
                Plan.valueOf(arguments[0]),
                Integer.parseInt(arguments[1]),
                Long.parseLong(arguments[2]),
                Integer.parseInt(arguments[3]));
        var commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = commands.readLine()) != null; ) {
            System.out.println(DONE + application.obey(line.split(" ", -1)));
        }
    }

    private String obey(String[] command) throws Exception {
        switch (command[0]) {
            case "POOLS" -> {
                return pools.loadedTenants().stream().map(Application::describe).collect(joining());
            }
            case "RETIRE" -> pools.loadedTenants().forEach(Tenant::retireConnections);
            case "HOARD" -> hoardDescriptors();
            case "RELEASE" -> {
                for (FileInputStream file : hoard) {
                    file.close();
                }
                hoard.clear();
            }
            default -> load.obey(Load.Order.valueOf(command[0]), Duration.parse(command[1]));
        }
        return "";
    }

    private static String describe(Tenant tenant) {
        return tenant.stats()
                .map(pool -> tenant.name() + " " + pool.idle() + " "
                        + (pool.connections() - pool.idle() + pool.waiting()) + " ")
                .orElse("");
    }

    private void hoardDescriptors() {
        try {
            while (hoard.size() < Child.DESCRIPTORS) {
                hoard.add(new FileInputStream("/dev/null"));
            }
            throw new IllegalStateException("this process has no limit on its descriptors");
        } catch (IOException exhausted) {
            // That was the aim.
        }
    }
}
