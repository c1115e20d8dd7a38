package envspark.sandbox;

import java.io.IOException;
import java.lang.reflect.Field;
import org.apache.hadoop.shaded.javax.servlet.Filter;
import org.apache.hadoop.shaded.javax.servlet.FilterChain;
import org.apache.hadoop.shaded.javax.servlet.FilterConfig;
import org.apache.hadoop.shaded.javax.servlet.ServletException;
import org.apache.hadoop.shaded.javax.servlet.ServletRequest;
import org.apache.hadoop.shaded.javax.servlet.ServletResponse;
import org.apache.hadoop.shaded.javax.servlet.http.HttpServletRequest;
import org.apache.hadoop.shaded.javax.servlet.http.HttpServletResponse;
import org.apache.hadoop.shaded.org.eclipse.jetty.servlet.FilterHolder;
import org.apache.hadoop.shaded.org.eclipse.jetty.servlet.FilterMapping;
import org.apache.hadoop.shaded.org.eclipse.jetty.servlet.ServletHandler;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.webapp.WebApp;

/**
 * Has the ResourceManager's web server show its own pages. Hadoop's servers find their pages
 * through one static field of Guice's, so in one JVM they all show those of the last node.
 */
final class ManagerPages implements Filter {
  private static final String GUICE = "guice";

  private final Filter own;

  private ManagerPages(Filter own) {
    this.own = own;
  }

  static void restore(ResourceManager manager) throws ReflectiveOperationException {
    WebApp pages = (WebApp) read(ResourceManager.class, "webApp", manager);
    FilterHolder holder =
        new FilterHolder(new ManagerPages((Filter) read(WebApp.class, "guiceFilter", pages)));
    holder.setName("own-" + GUICE);
    ServletHandler handler = pages.httpServer().getWebAppContext().getServletHandler();
    handler.addFilter(holder);
    FilterMapping[] mappings = handler.getFilterMappings();
    for (FilterMapping mapping : mappings) {
      if (mapping.getFilterName().equals(GUICE)) {
        mapping.setFilterName(holder.getName());
      }
    }
    handler.setFilterMappings(mappings);
  }

  private static Object read(Class<?> type, String name, Object owner)
      throws ReflectiveOperationException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }

  /** The pages are only for reading, so that no site in the user's browser can submit a job. */
  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    if (((HttpServletRequest) request).getMethod().matches("GET|HEAD")) {
      own.doFilter(request, response, chain);
    } else {
      ((HttpServletResponse) response).sendError(HttpServletResponse.SC_METHOD_NOT_ALLOWED);
    }
  }

  /** Hadoop has already started the filter that this one calls. */
  @Override
  public void init(FilterConfig settings) {}

  @Override
  public void destroy() {}
}
