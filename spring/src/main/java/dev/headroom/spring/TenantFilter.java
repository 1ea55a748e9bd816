package dev.headroom.spring;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.web.ErrorResponseException;

/** Makes a request's tenant current for each dispatch of the request, and for nothing after it. */
record TenantFilter(RequestTenantResolver resolver) implements Filter {
    private static final String ATTRIBUTE = TenantFilter.class.getName();

    private record Resolved(@Nullable String tenant) {}

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        Resolved resolved = (Resolved) request.getAttribute(ATTRIBUTE);
        if (resolved == null && request.getDispatcherType() != DispatcherType.REQUEST) {
            // An earlier filter refused the request, and its error page must not be replaced by the resolver's.
            resolved = new Resolved(null);
        } else if (resolved == null) {
            try {
                Optional<String> tenant = resolver.resolve((HttpServletRequest) request);
                resolved = new Resolved(tenant.orElse(null));
            } catch (ErrorResponseException refusal) {
                Problem.of(refusal).send((HttpServletResponse) response);
                return;
            }
            request.setAttribute(ATTRIBUTE, resolved);
        }
        try (CurrentTenant.Scope scope = CurrentTenant.enter(resolved.tenant())) {
            chain.doFilter(request, response);
        }
    }
}
